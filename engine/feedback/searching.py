"""Searching again with what feedback has taught."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..specs import Spec
from ..text.index import Snapshot
from ..text.retrieval import Rows, WeightedTerms
from .policies import interactive, scored_rows
from .rankers import ranker
from .scoring import Chosen, Scored

FEEDBACK_WEIGHT = 2.0
"""What the ranker's best term gains. The heaviest typed term starts at 1."""
SIMILAR_TERMS = 25


def added_by(policy: Spec[Chosen] | None, scored: Scored) -> list[int]:
    """The ids of the terms that a policy puts into one session's query. An interactive list is only offered."""
    if policy is None or policy.formula is interactive:
        return []
    return scored.counts.term[policy(scored).candidates].tolist()


def reweighted(typed: WeightedTerms, added: Iterable[int], scored: Scored) -> WeightedTerms:
    """The typed and the added terms, each raised in proportion to its score in one session's ranking."""
    heaviest = max(typed.values(), default=0.0) or 1.0
    query = dict.fromkeys(added, 0.0) | {term: weight / heaviest for term, weight in typed.items()}
    terms, scores = scored.counts.term, scored.parts["score"]
    gaining = np.isin(terms, list(query)) & (scores > 0)
    if gaining.any():
        gains = FEEDBACK_WEIGHT * scores[gaining] / scores[gaining].max()
        for term, gain in zip(terms[gaining].tolist(), gains.tolist(), strict=True):
            query[term] += gain
    return {term: query[term] for term in sorted(query, key=lambda term: -query[term])}


def like(collection: Snapshot, typed: WeightedTerms, rows: Rows) -> tuple[Scored, Array]:
    """The documents' terms scored by tf-idf, and the ids of the best of those that other documents share."""
    scored = scored_rows(collection, ranker.parse("rocchio(alpha=0)"), list(typed), rows)
    counts = scored.counts
    shared = np.where(counts.n > counts.r, scored.parts["score"], np.nan)
    return scored, counts.term[scored.best_of(shared, SIMILAR_TERMS).candidates]
