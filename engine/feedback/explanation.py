"""Why a term got its score: the counts, and the documents and iterations behind them."""

import numpy as np
import polars as pl

from ..errors import OstensiveError
from ..keys import document_key
from ..replay.codes import SNIPPET
from ..replay.replay import Replay
from ..results import Result
from .evidence import REFORMULATION, RELEVANT, SOURCES
from .known import Known
from .ranking import Question, evidence_in, feedback_in
from .scoring import Scored, score


def explain(replay: Replay, term: str, question: Question, known: Known) -> Result:
    """`replay` has one session."""
    [(_, feedback)] = feedback_in(replay, question, known)
    scored = score(feedback, question.ranker)
    counts, candidate = scored.counts, _candidate(scored, term)
    ranked = scored.best(len(counts.n), question.new).candidates
    places = np.flatnonzero(ranked == candidate)
    occurrences = counts.by_document(np.where(counts.contained == candidate, counts.frequency, 0)).astype(np.int64)
    # What other people's sessions added is shown only as the ranker's totals, never as their queries.
    own = np.flatnonzero(counts.documents.source != REFORMULATION)
    doc_ids = counts.documents.doc_ids.gather(counts.documents.document[own])
    documents = pl.DataFrame(
        {
            "doc_id": doc_ids,
            "title": _titles(replay, doc_ids, known),
            "source": pl.Series(SOURCES).gather(counts.documents.source[own]),
            "iteration": counts.iteration[own],
            "degree": counts.degree[own],
            "contains": occurrences[own] > 0,
            "occurrences": occurrences[own],
            "length": counts.length[own].astype(np.int64),
        }
    ).sort("iteration", maintain_order=True)
    relevant = documents.filter(source=SOURCES[RELEVANT])
    iterations = relevant.group_by("iteration", maintain_order=True).agg(
        relevant=pl.len(),
        containing=pl.sum("contains"),
        degrees=pl.sum("degree"),
        containing_degrees=pl.col("degree").filter("contains").sum(),
    )
    meanings = [
        ("r", relevant["contains"].sum(), "relevant documents with the term"),
        ("R", relevant.height, "relevant documents"),
        ("n", counts.n[candidate], "documents of the collection with the term"),
        ("N", counts.N, "documents in the collection"),
        ("tf", relevant["occurrences"].sum(), "occurrences in the relevant documents"),
        ("length", relevant["length"].sum(), "words in the relevant documents"),
        ("cf", counts.cf[candidate], "occurrences in the collection"),
        ("tokens", counts.tokens, "words in the collection"),
    ]
    parts = {name: float(values[candidate]) for name, values in scored.parts.items()}
    total = parts.pop("score")
    return Result(
        term=scored.words(np.array([candidate]))[0],
        ranker=str(question.ranker),
        formula=" ".join((question.ranker.formula.__doc__ or "").split()),
        evidence=evidence_in(replay, question).used[0],
        rank=int(places[0]) + 1 if len(places) else None,
        score=None if np.isnan(total) else total,
        in_query=bool(counts.in_query[candidate]),
        parts=pl.DataFrame(list(parts.items()), {"part": pl.String, "value": pl.Float64}, orient="row"),
        counts=pl.DataFrame(
            [(name, int(value), meaning) for name, value, meaning in meanings],
            ["count", "value", "meaning"],
            orient="row",
        ),
        iterations=iterations,
        documents=documents,
    )


def _candidate(scored: Scored, text: str) -> int:
    counts = scored.counts
    vocabulary = counts.collection.index.vocabulary
    # A term as it was shown is taken as it stands: Chinese can be cut differently out of its sentence.
    if len(shown := np.flatnonzero(counts.spelling == text)):
        return int(shown[0])
    terms = vocabulary.analyzer.terms(vocabulary.analyzer.words(text))
    if len(terms) != 1:
        problem = (
            f"is {len(terms)} terms. Give one" if terms else "is a stop word or has no letters, so it has no score"
        )
        raise OstensiveError(f"{text[:80]!r} {problem}.")
    found = np.flatnonzero(counts.term == vocabulary.term_ids.get(terms[0], -1))
    if not len(found):
        raise OstensiveError(f"{text[:80]!r} has no score here: it is in none of the documents that count.")
    return int(found[0])


def _titles(replay: Replay, doc_ids: pl.Series, known: Known) -> pl.Series:
    """As the session saw them, or else as the collection has them now."""
    keys = doc_ids.to_frame("doc_id").select(document_key(pl.lit(replay.names["collection"][0]), pl.col("doc_id")))
    current = known.store.documents.current(keys.to_series().to_numpy(), ["title"])
    seen = replay.events.frame(replay.kinds == SNIPPET, "doc_id", "title")
    titles = dict(pl.concat([current, seen]).drop_nulls().iter_rows())
    return pl.Series([titles.get(doc_id) for doc_id in doc_ids], dtype=pl.String)
