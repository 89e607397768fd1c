"""Expansion policies: which of the ranked terms join the query, or are offered to the searcher."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from ..specs import Registry, Spec
from ..text.index import Snapshot
from .evidence import RELEVANT
from .relevant import Feedback, Queries, Relevant
from .scoring import Chosen, Scored, score
from .selection import best

policy: Registry[Chosen] = Registry("policy", "policies")
_UNNAMED = pl.Series(dtype=pl.String)


@policy
def top(scored: Scored, k: int = 10) -> Chosen:
    """Add the `k` best terms that are not in the query."""
    return scored.best(k, new=True)


@policy
def interactive(scored: Scored, k: int = 20) -> Chosen:
    """Add nothing, but offer the searcher the `k` best terms that are not in the query."""
    return scored.best(k, new=True)


@policy
def per_document(scored: Scored) -> Chosen:
    """The paper's: for each relevant document, add the best term that it contains, unless the query has it already."""
    counts, scores = scored.counts, scored.parts["score"]
    postings = counts.contained
    terms, first_words = counts.term[postings], counts.first_word[postings]
    offsets, firsts = best(counts.ends, scores[postings], terms, first_words, counts.collection, 1)
    added = np.zeros(len(scores), bool)
    added[postings[firsts[counts.documents.source[np.diff(offsets) > 0] == RELEVANT]]] = True
    most = int(np.diff(counts.document_offsets).max(initial=0))
    return scored.best_of(np.where(added & ~counts.in_query, scores, np.nan), most)


class Expansion(NamedTuple):
    """Best first."""

    terms: Array
    """Ids in the collection's vocabulary."""
    words: list[str]
    scores: Array


def scored_rows(
    collection: Snapshot,
    ranker: Spec,
    query: Sequence[int] | Array,
    relevant: Sequence[int] | Array,
    degrees: Sequence[float] | Array | float = 1.0,
    iterations: Sequence[int] | Array | int = 1,
    not_relevant: Sequence[int] | Array = (),
) -> Scored:
    """Score one search that is in no log. `query` has term ids, and documents are rows of the collection."""

    def documents(rows: Sequence[int] | Array, degree: object = 1.0, iteration: object = 1) -> Relevant:
        size = len(rows)
        return Relevant(
            np.array([0, size]), np.array(rows, np.int64), np.full(size, degree, float), np.full(size, iteration),
            np.full(size, RELEVANT), np.arange(size), _UNNAMED,
        )  # fmt: skip

    terms = np.unique(np.array(query, np.int32))
    queries = Queries(np.array([0, len(terms)]), terms)
    found = documents(relevant, degrees, iterations)
    return score(Feedback(collection, found, lambda: queries, lambda: queries, lambda: documents(not_relevant)), ranker)


def expansion(scored: Scored, chosen_by: Spec[Chosen]) -> Expansion:
    """What a policy takes from one search's scores."""
    candidates = chosen_by(scored).candidates
    return Expansion(scored.counts.term[candidates], scored.words(candidates), scored.parts["score"][candidates])
