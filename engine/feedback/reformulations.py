"""When searchers added terms that were new to their session."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..replay.codes import SYSTEM, TERM_ADDED
from ..replay.replay import Replay


class Reformulations(NamedTuple):
    """One entry for each search (or for the terms added towards one) in which the searcher used a term first."""

    session: Array
    first_row: Array
    """Where it began: the first keystroke of the query, or the first term added."""
    last_row: Array
    start: Array
    split: Array
    end: Array
    """`words[start:split]` had been used before, and `words[split:end]` are new."""
    words: Array
    """Indices into the replay's `query_terms.words`: each session's own terms, in order of first use."""
    word_offsets: Array
    """Session `i` has `words[word_offsets[i]:word_offsets[i + 1]]`."""


def reformulations_in(replay: Replay) -> Reformulations:
    return replay.kept("reformulations", lambda: _found(replay))


def _found(replay: Replay) -> Reformulations:
    query = replay.query_terms
    episodes = query.episodes
    keys = replay.sessions[episodes.added_row] * len(query.terms) + episodes.term
    firsts = np.sort(np.unique(keys, return_index=True)[1])
    firsts = firsts[(episodes.source[firsts] != SYSTEM) & ~episodes.hidden[firsts]]
    rows = episodes.added_row[firsts]
    sessions = replay.sessions[rows]
    word_offsets = np.searchsorted(sessions, np.arange(len(replay) + 1))
    searches = replay.search_numbers[rows] + (replay.kinds[rows] == TERM_ADDED)
    split = np.flatnonzero((np.diff(sessions, prepend=-1) != 0) | (np.diff(searches, prepend=-1) != 0))
    end, start = np.append(split, len(rows))[1:], word_offsets[sessions[split]]
    split, end, start = (values[split > start] for values in (split, end, start))
    search_of = replay.searches.search_of
    typed = np.flatnonzero(search_of >= 0)
    began = typed[np.searchsorted(search_of[typed], search_of[rows[split]])] if len(typed) else rows[split]
    first_row = np.where(search_of[rows[split]] >= 0, began, rows[split])
    return Reformulations(
        sessions[split], first_row, rows[end - 1], start, split, end, episodes.spelling[firsts], word_offsets
    )


def moments_in(replay: Replay) -> Array:
    """For each row, when it had happened, in microseconds. Where a log's times are not real, arrival stands in."""
    return replay.kept("moments", lambda: _moments(replay))


def _moments(replay: Replay) -> Array:
    events = replay.events
    # An undated snippet counts from the start of its session.
    times = events["timestamp"].to_physical().fill_null(strategy="backward").fill_null(0).to_numpy()
    return np.where(events.given("log_clock"), events.numbers("log_arrival"), times)


def spans_of(replay: Replay) -> tuple[Array, Array]:
    """For each session, its first moment and its latest. One with no records is before everything."""
    filled, moments = np.diff(replay.offsets) > 0, moments_in(replay)
    started, latest = np.full((2, len(replay)), np.iinfo(np.int64).min)
    started[filled] = np.minimum.reduceat(moments, replay.offsets[:-1][filled])
    latest[filled] = np.maximum.reduceat(moments, replay.offsets[:-1][filled])
    return started, latest
