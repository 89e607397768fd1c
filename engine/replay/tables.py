"""A replay as frames: the rows that are kept for each session."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from ..keys import keys_of
from .codes import CLICK, CUSTOM, JUDGEMENT, QUERY, RATING, SNIPPET, SOURCES, SUGGESTED, SUGGESTION, SYSTEM, VIEW
from .family import Family, owners
from .replay import Replay

LABELS = ("user_id", "condition", "task")
EXTRA_COLUMNS = (*LABELS, "simulated", "practice", "item", "value")
"""What these tables read besides replay's own columns."""


def _is_search(replay: Replay) -> Array:
    return np.bincount(replay.searches.rows, minlength=len(replay.kinds)) > 0


def _on_best_clock(replay: Replay, is_event: Array) -> Array:
    """A questionnaire without times can join a timed log, and its made-up times must not date the session."""
    if replay.events.is_empty("log_clock"):
        return is_event
    clocks = replay.events["log_clock"]
    doubt = np.where(is_event, clocks.is_not_null().to_numpy() * 1 + clocks.eq_missing("none").to_numpy(), 3)
    least = np.full(len(replay), 2)
    np.minimum.at(least, replay.sessions, doubt)
    return doubt == least[replay.sessions]


def _episodes_from(replay: Replay, source: int) -> Array:
    return np.bincount(lives(replay).session[replay.query_terms.episodes.source == source], minlength=len(replay))


def session_rows(replay: Replay) -> pl.DataFrame:
    """`person` is a key for the user. A session without one is its own person."""
    kinds, events = replay.kinds, replay.events
    is_event = kinds != SNIPPET
    labels = [replay.first(name) for name in LABELS]
    disagrees = np.zeros(len(kinds), bool)
    for first in labels:
        if first.null_count() < len(first):
            disagrees |= (events[first.name] != first.gather(replay.sessions)).fill_null(False).to_numpy()
    on_clock = _on_best_clock(replay, is_event)
    dated = np.append(-1, np.flatnonzero(on_clock))
    last = dated[np.searchsorted(dated, replay.offsets[1:]) - 1]
    users, names = labels[0], replay.names
    person = np.where(users.is_null(), names["stream"], keys_of(names["study"], "user_id", users.fill_null("")))
    return names.with_columns(
        *labels,
        person=person,
        first_query=replay.first("text", _is_search(replay)),
        events=replay.count(is_event),
        queries=replay.count(kinds == QUERY),
        searches=replay.at_end(replay.search_numbers, 0),
        clicks=replay.count(kinds == CLICK),
        views=replay.count(kinds == VIEW),
        customs=replay.count(kinds == CUSTOM),
        picked_terms=_episodes_from(replay, SUGGESTION),
        automatic_terms=_episodes_from(replay, SYSTEM),
        suggestion_lists=replay.count(kinds == SUGGESTED),
        judgements=replay.count(kinds == JUDGEMENT),
        iterations=replay.at_end(replay.query_terms.iterations, 1),
        started=replay.first("timestamp", on_clock),
        ended=events.at(np.where(last >= replay.offsets[:-1], last, -1), "timestamp"),
        clock=replay.first("log_clock", on_clock).fill_null("real"),
        simulated=replay.first("simulated").fill_null(False),
        practice=replay.first("practice").fill_null(False),
        disagreement=replay.count(disagrees) > 0,
    )


class Lives(NamedTuple):
    """For each episode: its session, and the numbers of the first and last searches that used its term."""

    session: Array
    first_search: Array
    last_search: Array
    removed: Array
    at_risk: Array


def lives(replay: Replay) -> Lives:
    def compute() -> Lives:
        episodes, numbers = replay.query_terms.episodes, replay.search_numbers
        sessions = replay.sessions[episodes.added_row]
        is_search = _is_search(replay)
        first = numbers[episodes.added_row] + ~is_search[episodes.added_row]
        removed = episodes.removed_row >= 0
        searches = replay.at_end(numbers, 0)[sessions]
        last = np.where(removed, numbers[episodes.removed_row] - is_search[episodes.removed_row], searches)
        return Lives(sessions, first, last, removed, ~episodes.hidden & (removed | (searches > first)))

    return replay.kept("lives", compute)


def episode_rows(replay: Replay) -> pl.DataFrame:
    terms, life = replay.query_terms, lives(replay)
    episodes = terms.episodes
    return owners(replay, life.session).with_columns(
        term=pl.Series(terms.words, dtype=pl.String).gather(episodes.spelling),
        stem=pl.Series(terms.terms, dtype=pl.String).gather(episodes.term),
        source=pl.Series(SOURCES).gather(episodes.source),
        hidden=episodes.hidden,
        iteration=terms.iterations[episodes.added_row],
        first_search=life.first_search,
        last_search=life.last_search,
        removed=life.removed,
        at_risk=life.at_risk,
    )


def rating_rows(replay: Replay) -> pl.DataFrame:
    """The ratings that stand."""
    ratings = replay.events.frame(replay.kinds == RATING, "stream", "study", "item", "query_id", "value")
    return ratings.unique(["stream", "item", "query_id"], keep="last", maintain_order=True)


def judgement_rows(replay: Replay) -> pl.DataFrame:
    """The judgements that stand, in the order in which they were made."""
    rows = np.sort(replay.marks.judged_row[replay.marks.judged_row >= 0])
    return replay.events.frame(rows, "stream", "study", "doc_id", "grade").with_columns(
        degree=replay.degrees(rows), iteration=replay.query_terms.iterations[rows]
    )


REPLAYED = Family(
    "replayed",
    "6",
    EXTRA_COLUMNS,
    {"sessions": session_rows, "episodes": episode_rows, "ratings": rating_rows},
    unread=("id_low", "title", "result_count", "doc_id", "dwell_ms", "grade", "min_grade", "max_grade"),
)
