"""Folding type-ahead and double submissions into the searches that they end in."""

from os.path import commonprefix
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from .codes import FEEDBACK, JUDGEMENT, LAST_INTERACTION, PAGE, QUERY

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


def find_searches(events: pl.DataFrame, kinds: Array, sessions: Array) -> Searches:
    records = np.flatnonzero(kinds <= FEEDBACK)
    provisional = events["provisional"].fill_null(False).to_numpy()[records]
    continued = np.isin(records, _continued(events, kinds, sessions))
    if provisional.any():
        used = np.isin(records, _used(events, kinds, sessions))
        continued &= ~(provisional & used)
        stands = ~provisional | used
    else:
        stands = np.ones(len(records), bool)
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


def _continued(events: pl.DataFrame, kinds: Array, sessions: Array) -> Array:
    """Rows of queries that the next interaction only repeats or edits, within the time that typing takes."""
    acts = np.flatnonzero(kinds <= LAST_INTERACTION)
    this, following = acts[:-1], acts[1:]
    times = events["timestamp"].to_physical().fill_null(0).to_numpy()
    close = (kinds[this] == QUERY) & (kinds[following] == QUERY) & (sessions[this] == sessions[following])
    this, following = this[close], following[close]
    close = times[following] - times[this] <= TYPING_MICROSECONDS
    this, following = this[close], following[close]
    if not len(this):
        return this
    timed = events["log_clock"].gather(this).ne_missing("none").to_numpy()
    earlier, later = (events["text"].gather(rows).to_list() for rows in (this, following))
    return this[timed & np.fromiter(map(edits_end, earlier, later), bool, len(this))]


def _used(events: pl.DataFrame, kinds: Array, sessions: Array) -> Array:
    """Rows of queries whose results were paged, clicked, read or judged."""
    rows = pl.DataFrame({"session": sessions, "kind": kinds, "query_id": events["query_id"]}).with_row_index("row")
    latest = pl.when(pl.col("kind") <= FEEDBACK).then("row").forward_fill()
    named = pl.when(pl.col("query_id").is_not_null()).then(latest.over("session", "query_id"))
    used = pl.coalesce(named, latest.over("session")).filter(pl.col("kind").is_between(PAGE, JUDGEMENT))
    return rows.select(used.drop_nulls()).to_series().to_numpy()


def _results_rows(events: pl.DataFrame, rows: Array, search_of: Array) -> Array:
    if "result_count" not in events.columns:
        return np.full(len(rows), -1)
    counts = events["result_count"].fill_null(-1).to_numpy()
    best = np.where(counts[rows] >= 0, rows, -1)
    folded = np.flatnonzero((search_of >= 0) & (counts >= 0))
    folded = folded[(counts[rows[search_of[folded]]] <= 0) & (rows[search_of[folded]] != folded)]
    if len(folded):
        texts, finals = (events["text"].gather(which).to_list() for which in (folded, rows[search_of[folded]]))
        for row, text, final in zip(folded.tolist(), texts, finals, strict=True):
            if final is not None and _plain(text) == _plain(final) and (counts[row] or best[search_of[row]] < 0):
                best[search_of[row]] = row
    return best
