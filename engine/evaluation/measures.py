"""Measures of ranked lists, written as `name`, `name@cutoff` or `name(parameter=value)@cutoff`."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import ir_measures
import numpy as np
import polars as pl

from ..arrays import Array
from ..errors import OstensiveError, unknown
from ..specs import Registry, Spec, defaults_of
from .judgements import checked_qrels, trec_id, with_columns

MAX_GRADE = 1_000
_ALIASES = {"map": "ap", "mrr": "rr", "precision": "p", "recall": "r", "f1": "f", "11pt": "iprec"}


@dataclass(frozen=True)
class Lists:
    """Ranked lists, each with its topic's grades."""

    ranked: list[list[str]]
    grades: list[dict[str, int]]
    search: Array
    """For each list, its number within its session, from 1. A session's lists are together and in order."""
    cutoff: int | None = None

    def of(self, measure: Any, at_cutoff: Any = None) -> Array:
        """A measure of ir_measures for each list. With a cutoff, `at_cutoff` is used if it is given."""
        if self.cutoff and at_cutoff is not None:
            measure = at_cutoff @ self.cutoff
        filled = [number for number, ranked in enumerate(self.ranked) if ranked]
        run = {str(n): {doc_id: -float(rank) for rank, doc_id in enumerate(self.ranked[n])} for n in filled}
        values = np.zeros(len(self.ranked))
        if filled:
            for metric in ir_measures.iter_calc([measure], {str(n): self.grades[n] for n in filled}, run):
                values[int(metric.query_id)] = metric.value
        return values


measure: Registry[Array | dict[str, Array]] = Registry("retrieval measure")
"""A measure returns a value for each list, or several named ones."""


@measure
def P(lists: Lists) -> Array:
    """Precision: the share of the list, or of `cutoff` places, that is relevant."""
    return lists.of(ir_measures.SetP, ir_measures.P)


@measure
def R(lists: Lists) -> Array:
    """Recall: the share of the relevant documents that the list has."""
    return lists.of(ir_measures.SetR)


@measure
def F(lists: Lists, beta: float = 1.0) -> Array:
    """(1 + beta^2) P R / (beta^2 P + R)."""
    # Not ir_measures' SetF, which has no cutoff and whose parameter is the square of beta.
    precision, recall = P(lists), R(lists)
    return (1 + beta**2) * precision * recall / np.where(recall > 0, beta**2 * precision + recall, 1)


@measure
def AP(lists: Lists) -> Array:
    """Average precision, over all the relevant documents."""
    return lists.of(ir_measures.AP)


@measure
def nDCG(lists: Lists) -> Array:
    """The sum of grade / log2(rank + 1), as a share of the best possible."""
    return lists.of(ir_measures.nDCG, ir_measures.nDCG)


@measure
def RR(lists: Lists) -> Array:
    """One over the rank of the first relevant document."""
    return lists.of(ir_measures.RR)


@measure
def Rprec(lists: Lists) -> Array:
    """Precision at the number of relevant documents."""
    return lists.of(ir_measures.Rprec)


@measure
def IPrec(lists: Lists) -> dict[str, Array]:
    """The 11-point curve: the best precision at or beyond each tenth of recall."""
    return {f"{tenth / 10:.1f}": lists.of(ir_measures.IPrec @ (tenth / 10)) for tenth in range(11)}


@measure
def sDCG(lists: Lists, variant: str = "jarvelin", b: float = 2.0, bq: float = 4.0) -> Array:
    """Session DCG, summed over each search j and rank i. jarvelin: grade / ((1 + log_b i)(1 + log_bq j)). kanoulas:
    (2^grade - 1) / (log_b(p + b - 1) log_bq(j + bq - 1)), where p = (j - 1) cutoff + i."""
    if variant not in ("jarvelin", "kanoulas"):
        raise unknown("variant", variant, ("jarvelin", "kanoulas"))
    if min(b, bq) <= 1:
        raise OstensiveError("b and bq in sDCG are the bases of logarithms, so they should be above 1.")
    if variant == "kanoulas" and not lists.cutoff:
        raise OstensiveError("This variant needs a cutoff, as in sDCG(variant=kanoulas)@10.")
    values = np.zeros(len(lists.ranked))
    for number, (ranked, grades, j) in enumerate(zip(lists.ranked, lists.grades, lists.search, strict=True)):
        gain, i = np.array([grades.get(doc_id, 0) for doc_id in ranked], float), np.arange(1, len(ranked) + 1)
        if variant == "jarvelin":
            values[number] = (gain / (1 + np.emath.logn(b, i))).sum() / (1 + np.emath.logn(bq, j))
        else:
            place = (j - 1) * lists.cutoff + i
            values[number] = ((2**gain - 1) / np.emath.logn(b, place + b - 1)).sum() / np.emath.logn(bq, j + bq - 1)
    return values


class Measure(NamedTuple):
    spec: Spec[Array | dict[str, Array]]
    cutoff: int | None

    @classmethod
    def parse(cls, text: str) -> "Measure":
        formula, at, cutoff = text.strip().partition("@")
        spec = measure.parse(_ALIASES.get(formula.lower(), formula))
        if at and spec.formula is IPrec:
            raise OstensiveError("IPrec gives all 11 points of the curve, so write it without @.")
        if at and not re.fullmatch(r" *[1-9][0-9]{0,5}", cutoff):
            raise OstensiveError(f"The cutoff in {text[:80]!r} should be a whole number from 1 to 999,999.")
        return cls(spec, int(cutoff) if at else None)

    @property
    def is_summed(self) -> bool:
        """Whether a session's value is the sum over its searches, and not their mean."""
        return self.spec.formula is sDCG

    def __str__(self) -> str:
        spec = self.spec
        if self.is_summed:
            named = {"variant": defaults_of(sDCG)["variant"], **dict(spec.parameters)}
            spec = replace(spec, parameters=tuple(named.items()))
        return str(replace(spec, name=spec.formula.__name__)) + (f"@{self.cutoff}" if self.cutoff else "")

    def columns(self, lists: Lists) -> dict[str, Array]:
        values = self.spec(replace(lists, ranked=[each[: self.cutoff] for each in lists.ranked], cutoff=self.cutoff))
        return (
            {f"{self}@{at}": part for at, part in values.items()} if isinstance(values, dict) else {str(self): values}
        )


def grades_by_topic(qrels: pl.DataFrame) -> dict[str, dict[str, int]]:
    """By `trec_id`. Grades below 0, which some collections give to spam, count as 0."""
    qrels = checked_qrels(qrels)
    if (odd := qrels.filter((pl.col("grade") % 1 != 0) | (pl.col("grade") > MAX_GRADE))).height:
        topic, doc_id, grade = odd.row(0)
        raise OstensiveError(
            f"Grades should be whole numbers up to {MAX_GRADE:,}, but topic {topic!r} gives {doc_id!r} {grade:g}."
        )
    grades: dict[str, dict[str, int]] = {}
    for topic, doc_id, grade in qrels.with_columns(trec_id(pl.col("topic")), trec_id(pl.col("doc_id"))).iter_rows():
        grades.setdefault(topic, {})[doc_id] = max(int(grade), 0)
    return grades


def measured(lists: pl.DataFrame, qrels: pl.DataFrame, measures: list[Measure]) -> pl.DataFrame:
    """The rows of `lists` whose `topic` is judged, with a column for each measure in place of `results` (ids in rank
    order). An optional column `search` numbers the lists of each session."""
    grades = grades_by_topic(qrels)
    lists = lists.filter(trec_id(pl.col("topic")).is_in(list(grades)))
    ids = lists.select(trec_id(pl.col("topic")), pl.col("results").list.eval(trec_id(pl.element())))
    subject = Lists(
        [list(dict.fromkeys(results or ())) for results in ids["results"].to_list()],
        [grades[topic] for topic in ids["topic"]],
        lists["search"].to_numpy() if "search" in lists.columns else np.ones(lists.height, int),
    )
    columns = {name: values for each in measures for name, values in each.columns(subject).items()}
    return lists.drop("results").with_columns(pl.Series(name, values) for name, values in columns.items())


def lists_of(run: pl.DataFrame) -> pl.DataFrame:
    """A run's lists. As in trec_eval, order is by score, and among equals by id from last to first."""
    run = with_columns(run, "run", {"topic": pl.String, "doc_id": pl.String, "score": pl.Float64})
    ranked = pl.col("doc_id").sort_by("score", "doc_id", descending=True)
    return run.group_by("topic", maintain_order=True).agg(results=ranked)
