"""Summing up a trial."""

from itertools import combinations

import numpy as np
import polars as pl

from ..analytics.significance import holm
from ..errors import OstensiveError
from ..feedback.ranking import Question
from ..notes import note
from ..results import Result
from .estimates import ESTIMATE, estimate
from .study import Trial
from .trials import overlap

UNEXPANDED = "no expansion"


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
    if found.retrieved:
        result["retrieval"] = _retrieval(found, [{"ranker": UNEXPANDED, "evidence": None}, *names])
        for name in found.retrieved[0].columns:
            values = [frame[name] for frame in found.retrieved]
            measures[name] = dict(zip([*labels, UNEXPANDED], [*values[1:], values[0]], strict=True))
    result["differences"] = pl.concat(_differences(name, values, people) for name, values in measures.items())
    return result


def _frame(rows: list[dict], *labels: str) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(labels, pl.String) | ESTIMATE)


def _retrieval(found: Trial, names: list[dict]) -> pl.DataFrame:
    if not found.retrieved[0].drop_nulls().height:
        topics = found.about.select(pl.coalesce("task", "session_id")).to_series().unique().sort().head(5)
        raise OstensiveError(
            "The qrels have no relevant document that a session had not yet seen. A session's topic is its task, or "
            f"its id if it has none: here {', '.join(topics)} and so on."
        )
    rows = [
        name | {"measure": measure} | estimate(frame[measure], found.about["person"])
        for measure in found.retrieved[0].columns
        for name, frame in zip(names, found.retrieved, strict=True)
    ]
    return _frame(rows, "measure", "ranker", "evidence").drop("p")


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
