"""Searching again with what feedback has taught."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..specs import Spec, defaults_of
from ..text.index import Snapshot
from ..text.retrieval import Rows, WeightedTerms
from .policies import interactive, scored_rows
from .rankers import ranker, rm3, rocchio
from .scoring import Chosen, Scored

FEEDBACK_WEIGHT = 2.0
"""What the ranker's best term gains. The heaviest typed term starts at 1."""
SIMILAR_TERMS = 25


def added_by(policy: Spec[Chosen] | None, scored: Scored) -> list[int]:
    """The ids of the terms that a policy puts into one session's query. An interactive list is only offered."""
    if policy is None or policy.formula is interactive:
        return []
    return scored.counts.term[policy(scored).candidates].tolist()


def reweighted(typed: WeightedTerms, added: Iterable[int], scored: Scored, by: Spec | None = None) -> WeightedTerms:
    """The typed and the added terms, weighted by one session's scores from the ranker `by`, heaviest first."""
    # A word that no document has takes no share, or the weights would depend on whether anyone had typed it before.
    containing = scored.counts.collection.statistics.containing
    typed = {term: weight for term, weight in typed.items() if containing.take(term, mode="clip")}
    query = dict.fromkeys(added, 0.0) | typed
    places = np.flatnonzero(np.isin(scored.counts.term, list(query)))
    parts = {name: values[places] for name, values in scored.parts.items()}
    share, gains = _mixture(np.array(list(typed.values())), parts, by)
    query = {term: share * weight for term, weight in query.items()}
    for term, gain in zip(scored.counts.term[places].tolist(), gains.tolist(), strict=True):
        query[term] = max(query[term] + gain, 0.0)
    return {term: query[term] for term in sorted(query, key=lambda term: -query[term])}


def _mixture(typed: Array, parts: dict[str, Array], by: Spec | None) -> tuple[float, Array]:
    """What the typed weights are multiplied by, and what each candidate gains.

    Rocchio's and RM3's scores have the query in them already, so those are mixed by their own formulas.
    """
    given = defaults_of(by.formula) | dict(by.parameters) if by else {}
    if by and by.formula is rocchio:
        gains = given["beta"] * parts["positive"] - given["gamma"] * parts["negative"]
        return given["alpha"] / (float(np.linalg.norm(typed)) or 1.0), gains
    if by and by.formula is rm3:
        gains = (1 - given["original"]) * parts["model"] / (parts["model"].sum() or 1.0)
        return given["original"] / (float(typed.sum()) or 1.0), gains
    scores = np.where(parts["score"] > 0, parts["score"], 0.0)
    return 1 / (float(typed.max(initial=0)) or 1.0), FEEDBACK_WEIGHT * scores / (scores.max(initial=0) or 1.0)


def like(collection: Snapshot, typed: WeightedTerms, rows: Rows) -> tuple[Scored, Array]:
    """The documents' terms scored by tf-idf, and the ids of the best of those that other documents share."""
    scored = scored_rows(collection, ranker.parse("rocchio(alpha=0)"), list(typed), rows)
    counts = scored.counts
    shared = np.where(counts.n > counts.r, scored.parts["score"], np.nan)
    return scored, counts.term[scored.best_of(shared, SIMILAR_TERMS).candidates]
