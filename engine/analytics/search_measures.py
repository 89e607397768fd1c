"""Measures of searching, reading and judging."""

import numpy as np
import polars as pl

from ..arrays import Array, factorize
from ..replay.codes import CLICK, FEEDBACK, PAGE, QUERY, VIEW
from ..replay.replay import Replay
from . import searches
from .registry import formula, mean, measure, ratio, total

OPENING = ("clicks", "views")
_TIMED = pl.col("clock") != "none"


def _search_sessions(replay: Replay) -> Array:
    return replay.sessions[replay.searches.rows]


def _is_later(replay: Replay, rows: Array) -> Array:
    return (rows >= 0) & (replay.query_terms.iterations[rows] > 1)


def _iterations_begun_by(replay: Replay, kind: int) -> Array:
    iterations = replay.query_terms.iterations
    return replay.count((np.diff(iterations, prepend=1) > 0) & (iterations > 1) & (replay.kinds == kind))


def _retrieved(replay: Replay, later: bool) -> Array:
    results = searches.shown(replay)
    codes, doc_ids = replay.kept("shown documents", lambda: factorize(results.doc_id))
    pairs = replay.sessions[results.row] * (len(doc_ids) + 1) + codes
    distinct = pl.Series(pairs[_is_later(replay, results.row)] if later else pairs).unique().to_numpy()
    logged = total(replay, _search_sessions(replay), replay.searches.results_rows >= 0) + pages(replay)
    return np.where(logged > 0, total(replay, distinct // (len(doc_ids) + 1)), np.nan)


def _is_relevant(replay: Replay) -> Array:
    rows = replay.marks.judged_row
    return (rows >= 0) & (replay.degrees(rows) > 0)


def _documents(replay: Replay, chosen: Array) -> Array:
    return total(replay, replay.marks.session, chosen)


def _over_relevant(replay: Replay, values: Array) -> Array:
    chosen = _is_relevant(replay)
    return mean(replay, replay.marks.session[chosen], values[replay.marks.judged_row[chosen]])


formula("events", "Events of every type.", pl.col("events"))
formula(
    "queries", "Query records, with those that were only typed on the way to another.", pl.col("queries"), "searches"
)
formula("searches", "Searches, by query or by feedback, once type-ahead is folded in.", pl.col("searches"), "searches")
formula("iterations", "Iterations, counting the initial search.", pl.col("iterations"), "searches")
formula("clicks", "Clicks on results.", pl.col("clicks"), "clicks")
formula("judgements", "Judgements made, even if changed later.", pl.col("judgements"), "judgements")
formula("suggestion_lists", "Lists of suggested terms shown.", pl.col("suggestion_lists"), "suggestion_lists")
formula(
    "duration",
    "Seconds from the first event to the last.",
    pl.when(_TIMED).then((pl.col("ended") - pl.col("started")).dt.total_microseconds() / 1e6),
)


@measure("searches")
def new_searches(replay: Replay) -> Array:
    """Iterations begun by a changed query, after the initial search."""
    return _iterations_begun_by(replay, QUERY)


@measure("searches")
def feedback_iterations(replay: Replay) -> Array:
    """Iterations begun by relevance feedback."""
    return _iterations_begun_by(replay, FEEDBACK)


@measure("searches")
def pages(replay: Replay) -> Array:
    """Further pages of results shown."""
    return replay.count(replay.kinds == PAGE)


@measure("searches")
def retrieved(replay: Replay) -> Array:
    """Distinct documents in the result lists and pages shown."""
    return _retrieved(replay, later=False)


@measure(*OPENING)
def viewed(replay: Replay) -> Array:
    """Distinct documents clicked or viewed."""
    return _documents(replay, replay.marks.opened_row >= 0)


@measure("judgements")
def relevant(replay: Replay) -> Array:
    """Documents whose standing judgement is above the lowest grade."""
    return _documents(replay, _is_relevant(replay))


@measure("judgements", kind="part")
def relevant_viewed(replay: Replay) -> Array:
    """Documents both viewed and judged relevant."""
    return _documents(replay, _is_relevant(replay) & (replay.marks.opened_row >= 0))


@measure("searches")
def later_retrieved(replay: Replay) -> Array:
    """Distinct documents shown after the initial search."""
    return _retrieved(replay, later=True)


@measure(*OPENING)
def later_viewed(replay: Replay) -> Array:
    """Distinct documents clicked or viewed after the initial search."""
    return _documents(replay, _is_later(replay, replay.marks.opened_row))


@measure("judgements")
def later_relevant(replay: Replay) -> Array:
    """Documents judged relevant after the initial search."""
    return _documents(replay, _is_relevant(replay) & _is_later(replay, replay.marks.judged_row))


@measure("judgements", kind="part")
def later_relevant_viewed(replay: Replay) -> Array:
    """Documents both viewed and judged relevant after the initial search."""
    later = _is_later(replay, replay.marks.judged_row) & _is_later(replay, replay.marks.opened_row)
    return _documents(replay, _is_relevant(replay) & later)


ratio("relevant_per_retrieved", "relevant", "retrieved", "Relevant documents for each one retrieved.")
ratio("relevant_per_viewed", "relevant_viewed", "viewed", "The share of viewed documents that were judged relevant.")
ratio(
    "later_relevant_per_retrieved",
    "later_relevant",
    "later_retrieved",
    "Relevant documents for each one retrieved, leaving out the initial search.",
)
ratio(
    "later_relevant_per_viewed",
    "later_relevant_viewed",
    "later_viewed",
    "The share of viewed documents that were judged relevant, leaving out the initial search.",
)


@measure("judgements")
def mean_degree(replay: Replay) -> Array:
    """The mean degree, from 0 to 1, of the relevant documents."""
    return _over_relevant(replay, replay.degrees(np.arange(replay.events.height)))


@measure("judgements")
def mean_grade(replay: Replay) -> Array:
    """The mean grade of the relevant documents, on the study's own scale."""
    return _over_relevant(replay, replay.events["grade"].to_numpy())


@measure(*OPENING)
def time_to_first_click(replay: Replay) -> pl.Series:
    """Seconds from the first search to the first click or view after it."""
    searched = (replay.search_numbers > 0) & replay.events["log_clock"].ne_missing("none").to_numpy()
    clicked = replay.first("timestamp", searched & ((replay.kinds == CLICK) | (replay.kinds == VIEW)))
    return (clicked - replay.first("timestamp", searched & (replay.kinds <= FEEDBACK))).dt.total_microseconds() / 1e6


@measure("views")
def reading_time(replay: Replay) -> Array:
    """Mean seconds spent on each document whose reading time was logged."""
    timed = replay.marks.timed_row >= 0
    return mean(replay, replay.marks.session[timed], replay.marks.dwell_ms[timed] / 1000)


@measure(*OPENING)
def click_rank(replay: Replay) -> Array:
    """The mean rank of the results that were clicked or viewed."""
    clicks = searches.opened(replay).drop_nulls("rank")
    return mean(replay, _search_sessions(replay)[clicks["search"].to_numpy()], clicks["rank"].to_numpy())


@measure(*OPENING)
def clicked_searches(replay: Replay) -> Array:
    """Searches with a click or view."""
    return total(replay, _search_sessions(replay), searches.clicks_of(replay) > 0)


@measure("searches", kind="part")
def answered_searches(replay: Replay) -> Array:
    """Searches, without a last query at which the log stops before its results."""
    return total(replay, _search_sessions(replay), searches.is_answered(replay))


ratio("click_through_rate", "clicked_searches", "answered_searches", "The share of searches with a click or view.")


@measure("searches")
def empty_searches(replay: Replay) -> Array:
    """Searches that had no results."""
    nothing, sessions = searches.found_nothing(replay), _search_sessions(replay)
    logged = total(replay, sessions, nothing.is_not_null().to_numpy())
    return np.where(logged > 0, total(replay, sessions, nothing.fill_null(False).to_numpy()), np.nan)


formula(
    "abandoned",
    "1 if the session searched but clicked, viewed and judged nothing, and otherwise 0.",
    pl.when(pl.col("searches") > 0).then(pl.col("clicks") + pl.col("views") + pl.col("judgements") == 0),
    *OPENING,
)
