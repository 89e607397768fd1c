"""Which documents count as relevant in each session, how much, and since when."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, factorize
from ..errors import OstensiveError
from ..replay.replay import Replay
from ..specs import Registry


class Evidence(NamedTuple):
    """One entry for each relevant document, grouped by session."""

    session: Array
    document: Array
    """An index into `doc_ids`."""
    degree: Array
    iteration: Array
    snippet_row: Array
    """The row of the replay that has the text as the session saw it, or -1."""
    doc_ids: pl.Series
    used: list[str]
    """For each session, the kind of evidence that this is."""


evidence_kind: Registry[Evidence] = Registry("kind of evidence", "kinds of evidence")


def _from_marks(replay: Replay, degree: Array, rows: Array, used: list[str]) -> Evidence:
    marks, chosen = replay.marks, np.flatnonzero(degree > 0)
    iteration = replay.query_terms.iterations[rows[chosen]]
    return Evidence(
        marks.session[chosen], marks.document[chosen], degree[chosen], iteration, marks.snippet_row[chosen],
        marks.doc_ids, used,
    )  # fmt: skip


def _judged(replay: Replay) -> Array:
    rows = replay.marks.judged_row
    return np.where(rows >= 0, replay.degrees[rows], 0.0)


@evidence_kind
def auto(replay: Replay) -> Evidence:
    """Judgements while a relevant one stands; otherwise clicks on unjudged documents."""
    marks, judged = replay.marks, _judged(replay)
    has_relevant = np.bincount(marks.session, judged, len(replay)) > 0
    by_judgement = has_relevant[marks.session]
    degree = np.where(by_judgement, judged, (marks.opened_row >= 0) & (marks.judged_row < 0))
    used = ["judgements" if has else "clicks" for has in has_relevant.tolist()]
    return _from_marks(replay, degree, np.where(by_judgement, marks.judged_row, marks.opened_row), used)


@evidence_kind
def judgements(replay: Replay) -> Evidence:
    """Documents whose standing judgement is above the lowest grade, to that degree."""
    return _from_marks(replay, _judged(replay), replay.marks.judged_row, ["judgements"] * len(replay))


@evidence_kind
def clicks(replay: Replay) -> Evidence:
    """Clicked or viewed documents, with degree 1, in the iteration in which they were last opened."""
    rows = replay.marks.opened_row
    return _from_marks(replay, (rows >= 0).astype(float), rows, ["clicks"] * len(replay))


@evidence_kind
def dwell(replay: Replay, seconds: float = 30.0) -> Evidence:
    """Documents that were read. The degree grows with total reading time and reaches 1 at `seconds`."""
    if seconds <= 0:
        raise OstensiveError("seconds in dwell should be above 0.")
    degree = np.minimum(replay.marks.dwell_ms / (1000 * seconds), 1.0)
    return _from_marks(replay, degree, replay.marks.timed_row, ["dwell"] * len(replay))


@evidence_kind
def pseudo(replay: Replay, k: int = 10) -> Evidence:
    """The top `k` results of the latest search whose results were logged, with degree 1."""
    searches, marks = replay.searches, replay.marks
    logged = searches.results_rows >= 0
    rows, results_rows = searches.rows[logged], searches.results_rows[logged]
    latest = replay.sessions[rows] != np.append(replay.sessions[rows][1:], -1)
    top = pl.DataFrame(
        {
            "session": replay.sessions[rows[latest]],
            "iteration": replay.query_terms.iterations[rows[latest]],
            "doc_id": replay.events["results"].gather(results_rows[latest]).list.head(k),
        }
    )
    seen = pl.DataFrame(
        {"session": marks.session, "doc_id": marks.doc_ids.gather(marks.document), "snippet": marks.snippet_row}
    )
    top = top.explode("doc_id", empty_as_null=False).unique(maintain_order=True)
    top = top.join(seen, ["session", "doc_id"], "left", maintain_order="left")
    codes, doc_ids = factorize(top["doc_id"])
    session, iteration, snippet = (top[name].fill_null(-1).to_numpy() for name in ("session", "iteration", "snippet"))
    return Evidence(session, codes, np.ones(len(codes)), iteration, snippet, doc_ids, ["pseudo"] * len(replay))


def not_relevant(replay: Replay) -> Evidence:
    """Documents whose standing judgement is the lowest grade."""
    rows = replay.marks.judged_row
    return _from_marks(replay, ((rows >= 0) & (_judged(replay) == 0)).astype(float), rows, [])


def columns_for(kind: str) -> tuple[str, ...]:
    """What this kind of evidence reads besides replay's own columns."""
    return ("results",) if kind == "pseudo" else ()
