"""Putting a whole study to several rankers, and summing up."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from ..analytics.significance import holm
from ..errors import OstensiveError
from ..feedback.known import Known
from ..feedback.ranking import Question
from ..notes import note
from ..replay.loading import each_replay
from ..replay.replay import Replay
from ..results import Result
from ..store import Store
from .estimates import ESTIMATE, estimate
from .moments import COLUMNS, moments_of
from .past import KnownThen
from .trials import overlap, suggestions

DEFAULT_RANKERS = ("f4po", "f4", "rocchio", "blend")
MAX_QUESTIONS = 40
UNEXPANDED = "no expansion"


class Trial(NamedTuple):
    about: pl.DataFrame
    """A row for each moment."""
    outcomes: list[pl.DataFrame]
    """For each question, a row for each moment."""
    simulated: bool


def questions_of(rankers: Sequence[str] | str | None, evidence: Sequence[str] | str | None) -> list[Question]:
    rankers, evidence = ([given] if isinstance(given, str) else given for given in (rankers, evidence))
    rankers, evidence = rankers or DEFAULT_RANKERS, evidence or ["auto"]
    if len(rankers) * len(evidence) > MAX_QUESTIONS:
        raise OstensiveError(f"Compare at most {MAX_QUESTIONS} pairs of a ranker and a kind of evidence at a time.")
    return list(dict.fromkeys(Question.parse(ranker, kind) for ranker in rankers for kind in evidence))


def trial(
    store: Store, study: str, questions: list[Question], latest: int | None, every_step: bool, hindsight: bool
) -> Trial:
    if latest is not None and latest < 1:
        raise OstensiveError(f"--sessions should be at least 1, not {latest}.")
    known = Known(store) if hindsight else KnownThen(store)

    def tried(replay: Replay) -> list[Trial]:
        simulated = bool(replay.events["simulated"].any())
        return [
            Trial(moments.about, suggestions(moments, questions, known), simulated)
            for moments in moments_of(replay, every_step, False)
        ]

    streams = store.events.streams(study, 0, store.last_position)
    columns = [*COLUMNS, "simulated", *(column for question in questions for column in question.columns)]
    chunks = each_replay(store, streams.tail(latest or streams.height), tried, columns, "Replaying")
    parts = [part for chunk, _ in chunks for part in chunk]
    if not parts:
        raise OstensiveError(
            f"No session of {study!r} has a click, a view or a judgement, so there is no feedback to replay. "
            "With --every-step, blend and pseudo evidence can work from the result lists alone."
        )
    outcomes = [pl.concat(frames) for frames in zip(*(part.outcomes for part in parts), strict=True)]
    return Trial(pl.concat(part.about for part in parts), outcomes, any(part.simulated for part in parts))


def step_rows(found: Trial, questions: list[Question]) -> pl.DataFrame:
    """A row for each reformulation and question."""
    rows = pl.concat(
        found.about.select("session_id", "task", "at", "added").with_columns(
            ranker=pl.lit(str(question.ranker)),
            evidence=pl.lit(str(question.evidence)),
            **outcome["suggested", "rank"].to_dict(),
        )
        for question, outcome in zip(questions, found.outcomes, strict=True)
    )
    rows = rows.drop_nulls("added").with_columns(hit=pl.col("rank").is_not_null())
    return rows.sort("session_id", "at", maintain_order=True)


def summary(study: str, found: Trial, questions: list[Question]) -> Result:
    about, people = found.about, found.about["person"]
    one_kind = len({question.evidence for question in questions}) == 1
    labels = [str(each.ranker) if one_kind else f"{each.ranker} on {each.evidence}" for each in questions]
    names = [{"ranker": str(each.ranker), "evidence": str(each.evidence)} for each in questions]
    is_step = about["added"].is_not_null()
    hits = [outcome["rank"].is_not_null().cast(pl.Float64).set(~is_step, None) for outcome in found.outcomes]
    if not is_step.any():
        note("No searcher added a new term after giving feedback, so there is no hit@10.")
    if not any(outcome["best"].list.len().sum() for outcome in found.outcomes):
        note("No ranker had anything to suggest. The documents' text may be missing: `ostensive index` adds it.")
    result = Result(
        study=study, simulated=found.simulated, sessions=about["session_id"].n_unique(), steps=int(is_step.sum())
    )
    rows = [name | estimate(hit, people) for name, hit in zip(names, hits, strict=True)]
    result["hits"] = _frame(rows, "ranker", "evidence").drop("p").rename({"mean": "hit_at_10"})
    result["overlap"] = _overlaps(found, labels)
    measures = {"hit@10": dict(zip(labels, hits, strict=True))}
    result["differences"] = pl.concat(_differences(name, values, people) for name, values in measures.items())
    return result


def _frame(rows: list[dict], *labels: str) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(labels, pl.String) | ESTIMATE)


def _overlaps(found: Trial, labels: list[str]) -> pl.DataFrame:
    ends = found.about["is_end"]
    lists, people = [outcome["best"].filter(ends) for outcome in found.outcomes], found.about["person"].filter(ends)
    rows, shared = [], []
    for (a, first), (b, second) in combinations(zip(labels, lists, strict=True), 2):
        common = overlap(first, second)
        rows.append({"a": a, "b": b} | estimate(common["overlap"], people))
        shared.append(common["shared"].mean())
    table = _frame(rows, "a", "b").with_columns(shared=pl.Series(shared, dtype=pl.Float64))
    return table.select(
        "a", "b", pl.col("steps").alias("sessions"), "shared", pl.col("mean").alias("overlap"), "low", "high"
    )


def _differences(measure: str, values: dict[str, pl.Series], people: pl.Series) -> pl.DataFrame:
    """Each against the first, on the same steps."""
    (baseline, base), *others = values.items()
    rows = [{"measure": measure, "a": a, "b": baseline} | estimate(each - base, people, -1.0) for a, each in others]
    table = _frame(rows, "measure", "a", "b").rename({"mean": "difference"})
    return table.with_columns(p_holm=pl.Series(holm(table["p"].fill_null(np.nan).to_numpy())).fill_nan(None))
