"""Which documents count as relevant in each session, how much, and since when."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, factorize, offsets_of
from ..errors import OstensiveError
from ..replay.codes import PAGE
from ..replay.replay import Replay
from ..specs import Registry

SOURCES = ("relevant", "clicked", "seen", "reformulation")
"""Why a text counts. Only `blend` reads any but the first."""
RELEVANT, CLICKED, SEEN, REFORMULATION = range(len(SOURCES))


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
    source: Array | int = RELEVANT
    """An index into `SOURCES`."""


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
    return np.where(rows >= 0, replay.degrees(rows), 0.0)


def _only_opened(replay: Replay) -> Array:
    return (replay.marks.opened_row >= 0) & (replay.marks.judged_row < 0)


@evidence_kind
def auto(replay: Replay) -> Evidence:
    """Judgements while a relevant one stands; otherwise clicks on unjudged documents."""
    marks, judged = replay.marks, _judged(replay)
    has_relevant = np.bincount(marks.session, judged, len(replay)) > 0
    by_judgement = has_relevant[marks.session]
    degree = np.where(by_judgement, judged, _only_opened(replay))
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
    searches = replay.searches
    logged = searches.results_rows >= 0
    rows, results_rows = searches.rows[logged], searches.results_rows[logged]
    latest = replay.sessions[rows] != np.append(replay.sessions[rows][1:], -1)
    return listed(replay, rows[latest], results_rows[latest], k)._replace(used=["pseudo"] * len(replay))


def result_lists(replay: Replay) -> tuple[Array, Array]:
    """The row of each search or page that logged results, latest first, and the row that holds those."""
    searches = replay.searches
    logged, pages = searches.results_rows >= 0, np.flatnonzero(replay.kinds == PAGE)
    rows, results_rows = np.append(searches.rows[logged], pages), np.append(searches.results_rows[logged], pages)
    order = np.argsort(-rows)
    return rows[order], results_rows[order]


def listed(replay: Replay, rows: Array, results_rows: Array, k: int, spare_rejected: bool = False) -> Evidence:
    """The first `k` of the results in `results_rows`. A document counts once, as of the first of `rows` that has it."""
    marks = replay.marks
    lists = replay.events.at(results_rows, "results").list.head(k)
    rows = rows.repeat(lists.list.len().fill_null(0).to_numpy())
    codes, doc_ids = factorize(pl.concat([marks.doc_ids, lists.explode(empty_as_null=False, keep_nulls=False)]))
    marked, codes = codes[: len(marks.doc_ids)][marks.document], codes[len(marks.doc_ids) :]
    keys, firsts = np.unique(replay.sessions[rows] * len(doc_ids) + codes, return_index=True)
    mark_of = np.full(len(keys), -1)
    _, places, found = np.intersect1d(keys, marks.session * len(doc_ids) + marked, True, return_indices=True)
    mark_of[places] = found
    order = np.lexsort((firsts, replay.sessions[rows[firsts]]))
    if spare_rejected:
        order = order[~np.append(_rejected(replay), False)[mark_of[order]]]
    rows, snippets = rows[firsts[order]], np.append(marks.snippet_row, -1)[mark_of[order]]
    iterations = replay.query_terms.iterations[rows]
    return Evidence(replay.sessions[rows], codes[firsts[order]], np.ones(len(rows)), iterations, snippets, doc_ids, [])


def _rejected(replay: Replay) -> Array:
    return (replay.marks.judged_row >= 0) & (_judged(replay) == 0)


def not_relevant(replay: Replay) -> Evidence:
    """Documents whose standing judgement is the lowest grade."""
    return _from_marks(replay, _rejected(replay).astype(float), replay.marks.judged_row, [])


def unjudged_clicks(replay: Replay, degrees: Array) -> Evidence:
    """Documents that were opened and not judged, with one degree for each session."""
    marks = replay.marks
    return _from_marks(replay, _only_opened(replay) * degrees[marks.session], marks.opened_row, [])


def merged(parts: list[Evidence]) -> Evidence:
    """All these entries, each session's together. `used` is the first part's."""
    shifts = offsets_of(np.array([len(part.doc_ids) for part in parts]))[:-1]
    columns = [
        (part.session, part.document + shift, *part[2:5], np.full(len(part.session), part.source))
        for part, shift in zip(parts, shifts, strict=True)
    ]
    session, *entries, source = map(np.concatenate, zip(*columns, strict=True))
    order = np.argsort(session, kind="stable")
    document, degree, iteration, snippet_row = (values[order] for values in entries)
    doc_ids = pl.concat([part.doc_ids for part in parts])
    return Evidence(session[order], document, degree, iteration, snippet_row, doc_ids, parts[0].used, source[order])
