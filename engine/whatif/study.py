"""Putting a whole study to several rankers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from ..errors import OstensiveError
from ..feedback.known import Known
from ..feedback.ranking import Question
from ..given import several
from ..parallel import ahead
from ..replay.loading import each_replay, spare_workers
from ..replay.replay import Replay
from ..store import Store
from .moments import COLUMNS, Moments, moments_of
from .trials import suggestions

if TYPE_CHECKING:
    from .retrieval import Judge

DEFAULT_RANKERS = ("f4po", "f4", "rocchio", "blend")
MAX_QUESTIONS = 40


class Trial(NamedTuple):
    about: pl.DataFrame
    """A row for each moment."""
    outcomes: list[pl.DataFrame]
    """For each question, a row for each moment."""
    retrieved: list[pl.DataFrame]
    """With qrels: each moment's measures, for the query as it stood and then for each question."""
    simulated: bool


def questions_of(rankers: Sequence[str] | str | None, evidence: Sequence[str] | str | None) -> list[Question]:
    rankers, evidence = several(rankers) or DEFAULT_RANKERS, several(evidence) or ["auto"]
    if len(rankers) * len(evidence) > MAX_QUESTIONS:
        raise OstensiveError(f"Compare at most {MAX_QUESTIONS} pairs of a ranker and a kind of evidence at a time.")
    return list(dict.fromkeys(Question.parse(ranker, kind) for ranker in rankers for kind in evidence))


def trial(
    store: Store,
    study: str,
    questions: list[Question],
    known: Known,
    judge: "Judge | None",
    latest: int | None,
    every_step: bool,
) -> Trial:
    if latest is not None and latest < 1:
        raise OstensiveError(f"--sessions should be at least 1, not {latest}.")

    def tried(replay: Replay) -> list[Trial]:
        simulated = bool(replay.events["simulated"].any())

        def put(moments: Moments) -> Trial:
            return Trial(moments.about, *_outcomes(moments, questions, known, judge), simulated=simulated)

        return list(ahead(put, moments_of(replay, every_step, searches=judge is not None), spare_workers(streams)))

    streams = store.events.streams(study, 0, store.last_position)
    streams = streams.tail(min(latest or streams.height, streams.height))
    parts = [part for chunk, _ in each_replay(store, streams, tried, COLUMNS) for part in chunk]
    if not parts:
        raise OstensiveError(
            f"No session of {study!r} has a click, a view or a judgement, so there is no feedback to replay. "
            "With --every-step, blend and pseudo evidence can work from the result lists alone."
        )
    about, outcomes, retrieved, simulated = zip(*parts, strict=True)
    joined = ([pl.concat(frames) for frames in zip(*each, strict=True)] for each in (outcomes, retrieved))
    return Trial(pl.concat(about), *joined, simulated=any(simulated))


def _outcomes(
    moments: Moments, questions: list[Question], known: Known, judge: "Judge | None"
) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
    if judge is None:
        return suggestions(moments, questions, known, None), []
    from .retrieval import UNEXPANDED, Searches

    searches = Searches(known.store, moments, judge)
    outcomes = suggestions(moments, questions, known, searches)
    return outcomes, [searches.measured(number) for number in (UNEXPANDED, *range(len(questions)))]
