"""A replay as frames: the rows that are kept for each session."""

from collections.abc import Callable

import numpy as np
import polars as pl

from .codes import CLICK, JUDGEMENT, QUERY, RATING, SNIPPET, SOURCES
from .replay import Replay, gather

VERSION = 1
"""Raise this whenever a table below changes, so that stores rebuild them."""

LABELS = ("user_id", "condition", "task")
EXTRA_COLUMNS = (*LABELS, "simulated", "practice", "item", "value")
"""What these tables read besides replay's own columns."""


def session_rows(replay: Replay) -> pl.DataFrame:
    kinds, events = replay.kinds, replay.events
    is_event = kinds != SNIPPET
    labels = [replay.first(name) for name in LABELS]
    disagrees = np.zeros(len(kinds), bool)
    for first in labels:
        if first.null_count() < len(first):
            disagrees |= (events[first.name] != first.gather(replay.sessions)).fill_null(False).to_numpy()
    dated = np.append(-1, np.flatnonzero(is_event))
    last = dated[np.searchsorted(dated, replay.offsets[1:]) - 1]
    return replay.names.with_columns(
        *labels,
        events=replay.count(is_event),
        queries=replay.count(kinds == QUERY),
        searches=replay.at_end(replay.search_numbers, 0),
        clicks=replay.count(kinds == CLICK),
        judgements=replay.count(kinds == JUDGEMENT),
        iterations=replay.at_end(replay.query_terms.iterations, 1),
        started=replay.first("timestamp", is_event),
        ended=gather(events["timestamp"], np.where(last >= replay.offsets[:-1], last, -1)),
        clock=replay.first("log_clock", is_event).fill_null("real"),
        simulated=replay.first("simulated").fill_null(False),
        practice=replay.first("practice").fill_null(False),
        disagreement=replay.count(disagrees) > 0,
        language=pl.Series(replay.languages, dtype=pl.String),
    )


def episode_rows(replay: Replay) -> pl.DataFrame:
    """`first_search` is the number of the search that first used the term, and `last_search` of the last that did."""
    terms, numbers = replay.query_terms, replay.search_numbers
    episodes = terms.episodes
    sessions = replay.sessions[episodes.added_row]
    is_search = np.bincount(replay.searches.rows, minlength=len(numbers)) > 0
    first_search = numbers[episodes.added_row] + ~is_search[episodes.added_row]
    removed = episodes.removed_row >= 0
    searches = replay.at_end(numbers, 0)[sessions]
    return replay.names.select("stream", "study")[sessions].with_columns(
        term=pl.Series(terms.words, dtype=pl.String).gather(episodes.spelling),
        stem=pl.Series(terms.terms, dtype=pl.String).gather(episodes.term),
        source=pl.Series(SOURCES).gather(episodes.source),
        hidden=episodes.hidden,
        iteration=terms.iterations[episodes.added_row],
        first_search=first_search,
        last_search=np.where(removed, numbers[episodes.removed_row] - is_search[episodes.removed_row], searches),
        removed=removed,
        at_risk=~episodes.hidden & (removed | (searches > first_search)),
    )


def rating_rows(replay: Replay) -> pl.DataFrame:
    """The ratings that stand."""
    ratings = replay.events.select("stream", "study", "item", "query_id", "value").filter(replay.kinds == RATING)
    return ratings.unique(["stream", "item", "query_id"], keep="last", maintain_order=True)


def judgement_rows(replay: Replay) -> pl.DataFrame:
    """The judgements that stand, in the order in which they were made."""
    rows = np.sort(replay.marks.judged_row[replay.marks.judged_row >= 0])
    return replay.events.select("stream", "study", "doc_id", "grade")[rows].with_columns(
        degree=replay.degrees[rows], iteration=replay.query_terms.iterations[rows]
    )


KEPT: dict[str, Callable[[Replay], pl.DataFrame]] = {
    "sessions": session_rows,
    "episodes": episode_rows,
    "ratings": rating_rows,
}
"""The tables that the store keeps. Each has `stream` and `study`."""
