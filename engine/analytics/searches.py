"""What each search showed, what was done with its results, and how its terms differ from the search before."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, gather, spans
from ..replay.codes import CLICK, JUDGEMENT, PAGE, VIEW
from ..replay.family import Family, owners
from ..replay.replay import Replay
from ..replay.tables import lives

COLUMNS = ("results", "first_rank", "rank", "total_hits", "ordinal", "application")
REFORMULATIONS = ("added", "removed", "swapped", "repeated", "new")


class Shown(NamedTuple):
    """One entry for each result in a search's list or further pages."""

    search: Array
    """-1 for a page that came before any search."""
    row: Array
    rank: Array
    doc_id: pl.Series


def plain(text: pl.Expr) -> pl.Expr:
    """Queries are counted without regard to case or spacing."""
    return text.str.normalize("NFC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def search_of(replay: Replay) -> Array:
    """For each row, the search that its `query_id` names, or else the session's latest; -1 if there is none."""

    def compute() -> Array:
        searches, kinds = replay.searches, replay.kinds
        latest = np.searchsorted(searches.rows, np.arange(len(kinds)), "right") - 1
        latest[replay.search_numbers == 0] = -1
        rows = np.flatnonzero(replay.events.given("query_id") & (kinds <= JUDGEMENT))
        if len(rows):
            own = pl.Series(searches.search_of[rows]).replace(-1, None)
            ids = replay.events.at(rows, "query_id")
            named = pl.DataFrame({"session": replay.sessions[rows], "id": ids, "search": own})
            # A click can be stamped a moment before its query, when the two come from different clocks.
            found = named.select(pl.col("search").forward_fill().backward_fill().over("session", "id").fill_null(-1))
            found = found.to_series().to_numpy()
            latest[rows[found >= 0]] = found[found >= 0]
        return latest

    return replay.kept("search of each row", compute)


def _lists(replay: Replay) -> tuple[Array, Array, Array, Array]:
    """The row, search, first rank and length of every list of results that was shown."""
    logged = np.flatnonzero(replay.searches.results_rows >= 0)
    pages = np.flatnonzero(replay.kinds == PAGE)
    rows = np.append(replay.searches.results_rows[logged], pages)
    first, length = (replay.events.numbers(name, 1, rows) for name in ("first_rank", "result_count"))
    return rows, np.append(logged, search_of(replay)[pages]), first, length


def shown(replay: Replay) -> Shown:
    def compute() -> Shown:
        rows, search, first, length = _lists(replay)
        doc_ids = replay.events.at(rows, "results").explode(empty_as_null=False)
        # Results belong to the moment of the search that they ended in, even if a folded record carried them.
        moment = np.where(replay.kinds[rows] == PAGE, rows, np.append(replay.searches.rows, 0)[search])
        return Shown(np.repeat(search, length), np.repeat(moment, length), spans(first, length), doc_ids)

    return replay.kept("shown", compute)


def opened(replay: Replay) -> pl.DataFrame:
    """Each result that was clicked or viewed, once for each search: `search`, `doc_id` and `rank`, if that is known."""

    def compute() -> pl.DataFrame:
        rows = np.flatnonzero(((replay.kinds == CLICK) | (replay.kinds == VIEW)) & (search_of(replay) >= 0))
        acts = replay.events.frame(rows, "doc_id", "rank").with_columns(search=search_of(replay)[rows])
        acts = acts.group_by("search", "doc_id").agg(pl.col("rank").first(ignore_nulls=True))
        if not acts["rank"].null_count():
            return acts
        results = shown(replay)
        needed = np.isin(results.search, acts.filter(pl.col("rank").is_null())["search"].to_numpy())
        listed = pl.DataFrame({"search": results.search, "doc_id": results.doc_id, "listed": results.rank})
        listed = listed.filter(needed).unique(["search", "doc_id"], keep="first")
        acts = acts.join(listed, on=["search", "doc_id"], how="left")
        return acts.select("search", "doc_id", rank=pl.coalesce("rank", "listed"))

    return replay.kept("opened", compute)


def clicks_of(replay: Replay) -> Array:
    """For each search, how many of its results were opened."""
    return np.bincount(opened(replay)["search"].to_numpy(), minlength=len(replay.searches.rows))


def is_answered(replay: Replay) -> Array:
    """For each search, whether its outcome is in the log.

    Some logs stop at a last query that was never run, as the TREC Session Track's do. It shows as a session's last
    record, with no results though the searches before it have them.
    """
    rows, logged = replay.searches.rows, found_nothing(replay).is_not_null().to_numpy()
    sessions = replay.sessions[rows]
    others_logged = np.bincount(sessions, logged, len(replay))[sessions] > 0
    return logged | ~others_logged | (rows + 1 < replay.offsets[sessions + 1]) | (clicks_of(replay) > 0)


def found_nothing(replay: Replay) -> pl.Series:
    """For each search, whether it had no results; null if neither they nor their number were logged."""
    searches, events = replay.searches, replay.events
    listed = events.at(searches.results_rows, "result_count")
    hits = events.at(searches.rows, "total_hits").fill_null(events.at(searches.results_rows, "total_hits"))
    return pl.select(pl.when(listed > 0).then(False).otherwise(pl.coalesce(hits, listed) == 0)).to_series()


def reformulations_of(replay: Replay) -> pl.Series:
    """For each search, one of `REFORMULATIONS`; null for a session's first. Hidden terms do not count."""
    life, episodes, rows = lives(replay), replay.query_terms.episodes, replay.searches.rows
    used = ~episodes.hidden & (life.first_search <= life.last_search)
    before = np.searchsorted(rows, replay.offsets[:-1])[life.session] - 1
    joins, leaves = (before + life.first_search)[used], (before + life.last_search + 1)[used]
    terms, width = episodes.term[used], len(replay.query_terms.terms) + 1
    is_later = np.append(replay.search_numbers[rows] > 1, False)
    # A term that is taken out and put back between two searches has not changed.
    restored = np.intersect1d((joins * width + terms)[is_later[joins]], leaves * width + terms) // width
    came, went, same = (np.bincount(each, minlength=len(rows) + 1)[:-1] for each in (joins, leaves, restored))
    added, removed = came - same, went - same
    kept = np.cumsum(came - went) - added
    kinds = np.select(
        [~is_later[:-1], added + removed == 0, (kept == 0) & (added > 0), removed == 0, added == 0],
        [-1, *map(REFORMULATIONS.index, ("repeated", "new", "added", "removed"))],
        REFORMULATIONS.index("swapped"),
    )
    return gather(pl.Series(REFORMULATIONS), kinds)


def search_rows(replay: Replay) -> pl.DataFrame:
    rows = replay.searches.rows
    events = replay.events.frame(rows, "text", "timestamp", "log_clock")
    return owners(replay, replay.sessions[rows]).with_columns(
        *events.select(
            query=plain(pl.col("text")),
            day=pl.when(pl.col("log_clock").is_null()).then(pl.col("timestamp").dt.date()),
        ),
        nothing=found_nothing(replay),
        clicks=pl.when(pl.Series(is_answered(replay))).then(clicks_of(replay)),
        reformulation=reformulations_of(replay),
    )


def rank_rows(replay: Replay) -> pl.DataFrame:
    """Runs of ranks that were `shown`, never overlapping within a search, and single ranks that were `opened`.

    A click is `seen` if its rank is in such a run, and only those can enter a rate.
    """
    _, search, first, length = _lists(replay)
    runs = pl.DataFrame({"search": search, "first": first, "last": first + length - 1}).filter(search >= 0)
    if (replay.kinds == PAGE).any():
        reached = pl.col("last").cum_max().shift().over("search")
        runs = runs.sort("search", "first").with_columns(first=pl.max_horizontal("first", reached + 1))
    runs = runs.filter(pl.col("first") <= pl.col("last"))
    clicks = opened(replay).drop_nulls("rank").select("search", "rank").unique()
    seen = clicks.join(runs, on="search").filter(pl.col("rank").is_between("first", "last"))
    clicks = clicks.join(seen.select("search", "rank", kind=pl.lit("seen")), on=["search", "rank"], how="left")
    rows = pl.concat([
        runs.with_columns(kind=pl.lit("shown")),
        clicks.select("search", first="rank", last="rank", kind=pl.col("kind").fill_null("unseen")),
    ])  # fmt: skip
    sessions = replay.sessions[replay.searches.rows[rows["search"].to_numpy()]]
    return owners(replay, sessions).hstack(rows.drop("search"))


SEARCHED = Family("searched", "3", COLUMNS, {"searchers": owners, "searches": search_rows, "ranks": rank_rows})
