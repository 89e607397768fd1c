"""Answering a request to search a collection, with or without feedback."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from ..errors import NotFound, OstensiveError
from ..replay.replay import Replay
from ..results import Result
from ..specs import Spec
from ..store import Store
from ..text.catalogue import titles_of
from ..text.index import Snapshot
from ..text.queries import spelling_of, written
from ..text.retrieval import Rows, WeightedTerms, search
from .evidence import RELEVANT
from .known import Known
from .ranking import Question, feedback_in
from .relevant import Queries, Relevant
from .scoring import score
from .searching import added_by, like, reweighted


class Plan(NamedTuple):
    """A search that is ready to run. Documents are rows of the collection."""

    collection: Snapshot
    query: WeightedTerms
    added: Rows = ()
    exclude: Rows = ()
    relevant: Rows = ()
    not_relevant: Rows = ()


def more_like(collection: Snapshot, typed: WeightedTerms, doc_ids: list[str]) -> Plan:
    rows = collection.rows_of(doc_ids)
    if (rows < 0).any():
        name, missing = collection.index.collection, doc_ids[int(rows.argmin())]
        raise NotFound(f"The collection {name!r} has no text for a document {missing[:200]!r}.")
    rows = np.unique(rows)
    scored, terms = like(collection, typed, rows)
    added = [term for term in terms.tolist() if term not in typed]
    return Plan(collection, reweighted(typed, added, scored), added, rows)


def with_feedback(
    store: Store, collection: Snapshot, typed: WeightedTerms | None, session: Replay, question: Question
) -> Plan:
    """Without `typed`, the query is the session's own. Without a policy, terms are reweighted and none is added."""
    [(_, feedback)] = feedback_in(session, question, Known(store, collection=collection))
    if typed is None:
        typed = dict.fromkeys(feedback.queries().terms.tolist(), 1.0)
    else:
        queries = Queries(np.array([0, len(typed)]), np.array(list(typed), np.int32))
        feedback = feedback._replace(queries=lambda: queries, tried=lambda: queries)
    scored = score(feedback, question.ranker)
    added = added_by(question.policy, scored)

    def rows(documents: Relevant) -> Array:
        doc_ids, judged = documents.doc_ids.to_list(), documents.document[documents.source == RELEVANT]
        return collection.rows_of([doc_ids[document] for document in judged.tolist()])

    query = reweighted(typed, added, scored, question.ranker)
    return Plan(collection, query, added, (), rows(feedback.relevant), rows(feedback.not_relevant()))


def results_of(store: Store, plan: Plan, model: Spec[Array], top: int, skip: int, exclude: list[str]) -> Result:
    if top < 1 or skip < 0:
        raise OstensiveError(f"--top should be at least 1 and --skip at least 0, not {top} and {skip}.")
    collection, name = plan.collection, plan.collection.index.collection
    excluded = [*plan.exclude, *collection.rows_of(exclude)]
    hits = search(collection, plan.query, skip + top, model, excluded, plan.relevant, plan.not_relevant)
    rows = hits.rows[skip:]
    results = {
        "rank": np.arange(1, len(hits.rows) + 1)[skip:],
        "doc_id": pl.Series([collection.index.doc_ids[row] for row in rows.tolist()], dtype=pl.String),
        "score": hits.scores[skip:],
        "title": pl.Series(titles_of(store, collection, rows.tolist()), dtype=pl.String),
    }
    return Result(
        collection=name,
        revision=collection.statistics.revision,
        query=written(collection, plan.query),
        added=[word for term in plan.added if (word := spelling_of(collection, term))],
        total_hits=hits.total,
        results=pl.DataFrame(results),
    )
