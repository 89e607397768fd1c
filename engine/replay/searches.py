"""Folding type-ahead and double submissions into the searches that they end in."""

from os.path import commonprefix
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from .codes import FEEDBACK, JUDGEMENT, LAST_INTERACTION, PAGE, QUERY
from .records import Records

TYPING_MICROSECONDS = 2_000_000
RETYPED_CHARACTERS = 2


class Searches(NamedTuple):
    rows: Array
    """The row of each search that counts."""
    results_rows: Array
    """For each search, the row that holds its results, or -1 if none were logged."""
    search_of: Array
    """For each row that is a query or feedback, the index of the search that it ends in; otherwise -1."""


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def edits_end(earlier: str, later: str) -> bool:
    """Whether `later` is `earlier` typed on, cut back, or with its last few characters typed again."""
    earlier, later = _plain(earlier), _plain(later)
    shared = len(commonprefix((earlier, later)))
    if shared == min(len(earlier), len(later)):
        return True
    return shared >= len(earlier) - RETYPED_CHARACTERS and 2 * shared > len(earlier)


def find_searches(events: Records, kinds: Array, sessions: Array) -> Searches:
    records = np.flatnonzero(kinds <= FEEDBACK)
    provisional = events.numbers("provisional", 0, records) > 0
    continued = _continued(events, kinds, sessions)[records]
    if not (continued.any() or provisional.any()):
        search_of = np.full(len(kinds), -1)
        search_of[records] = np.arange(len(records))
        return Searches(records, _own_results(events, records), search_of)
    used = np.isin(records, _used(events, kinds, sessions)) if provisional.any() else provisional
    continued &= ~(provisional & used)
    stands = ~provisional | used
    # Each run of records that continue one another counts once, at the last of them that can stand as a search.
    runs = np.cumsum(~continued) - ~continued
    standing = np.flatnonzero(stands)
    counted = standing[runs[standing] != np.append(runs[standing][1:], -1)]
    rows = records[counted]
    following = np.searchsorted(rows, records)
    lands = np.append(sessions[rows], -1)[following] == sessions[records]
    search_of = np.full(len(kinds), -1)
    search_of[records[lands]] = following[lands]
    return Searches(rows, _results_rows(events, rows, search_of), search_of)


def _continued(events: Records, kinds: Array, sessions: Array) -> Array:
    """Whether each row is a query that the next interaction only repeats or edits, within the time of typing."""
    acts = np.flatnonzero(kinds <= LAST_INTERACTION)
    is_query, continued = kinds[acts] == QUERY, np.zeros(len(kinds), bool)
    pairs = np.flatnonzero(is_query[:-1] & is_query[1:])
    if len(pairs):
        this, following = acts[pairs], acts[pairs + 1]
        pause = events.numbers("timestamp", 0, following) - events.numbers("timestamp", 0, this)
        close = (sessions[this] == sessions[following]) & (pause <= TYPING_MICROSECONDS)
        this, following = this[close], following[close]
        timed = events.at(this, "log_clock").ne_missing("none").to_numpy()
        earlier, later = (events.at(rows, "text").to_list() for rows in (this, following))
        continued[this] = timed & np.fromiter(map(edits_end, earlier, later), bool, len(this))
    return continued


def _used(events: Records, kinds: Array, sessions: Array) -> Array:
    """Rows of queries whose results were paged, clicked, read or judged."""
    rows = pl.DataFrame({"session": sessions, "kind": kinds, "query_id": events["query_id"]}).with_row_index("row")
    latest = pl.when(pl.col("kind") <= FEEDBACK).then("row").forward_fill()
    named = pl.when(pl.col("query_id").is_not_null()).then(latest.over("session", "query_id"))
    used = pl.coalesce(named, latest.over("session")).filter(pl.col("kind").is_between(PAGE, JUDGEMENT))
    return rows.select(used.drop_nulls()).to_series().to_numpy()


def _own_results(events: Records, rows: Array) -> Array:
    logged = "result_count" in events and events.numbers("result_count", -1, rows) >= 0
    return np.where(logged, rows, -1)


def _results_rows(events: Records, rows: Array, search_of: Array) -> Array:
    best = _own_results(events, rows)
    if "result_count" not in events:
        return best
    counts = events.numbers("result_count", -1)
    folded = np.flatnonzero((search_of >= 0) & (counts >= 0))
    folded = folded[(counts[rows[search_of[folded]]] <= 0) & (rows[search_of[folded]] != folded)]
    if len(folded):
        texts, finals = (events.at(which, "text").to_list() for which in (folded, rows[search_of[folded]]))
        for row, text, final in zip(folded.tolist(), texts, finals, strict=True):
            if final is not None and _plain(text) == _plain(final) and (counts[row] or best[search_of[row]] < 0):
                best[search_of[row]] = row
    return best
