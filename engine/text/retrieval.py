"""Scoring a collection's documents against weighted terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import OstensiveError
from ..kernel import Kernel
from ..specs import Registry, Spec
from .index import Snapshot
from .inverted import Inverted, inverted
from .similarity import document_cosines

Rows = Sequence[int] | Array
WeightedTerms = dict[int, float]
"""Term ids of a collection's vocabulary, with their weights."""


class Matching(NamedTuple):
    """What a model scores from. Every term is in some document, and every weight is above 0."""

    collection: Snapshot
    inverted: Inverted
    N: int
    terms: Array
    weights: Array
    n: Array
    relevant: Array
    not_relevant: Array


class Hits(NamedTuple):
    """Best first. Documents with equal scores come in the order in which they were indexed."""

    rows: Array
    scores: Array
    total: int
    """How many documents match, apart from those excluded."""


retrieval_model: Registry[Array] = Registry("retrieval model")
"""A model returns a score for every row: above 0 where it matches."""


@retrieval_model
def bm25(matching: Matching, k1: float = 1.2, b: float = 0.75) -> Array:
    """The sum of weight * idf * tf (k1 + 1) / (tf + k1 (1 - b + b length / mean length)), where idf is
    ln(1 + (N - n + 0.5) / (n + 0.5))."""
    if b > 1:
        raise OstensiveError(f"b in bm25 should be from 0 to 1, not {b:g}.")
    index, n = matching.inverted, matching.n
    weights = matching.weights * np.log1p((matching.N - n + 0.5) / (n + 0.5)) * (k1 + 1)
    scores = np.zeros(len(index.live))
    for run in index.runs:
        starts, ends = run.ranges(matching.terms)
        _add_saturated.sized(int(n.sum()))(
            scores, starts, ends, weights, run.rows, run.counts, index.lengths, k1 * (1 - b), k1 * b / index.mean_length
        )
    return scores


@retrieval_model
def characteristics(matching: Matching) -> Array:
    """The paper's model in outline: the sum of each query term's idf, tf and inverse noise, each scaled to at most 1.
    With feedback a term keeps only those that are higher in the relevant documents than in the others."""
    index, N = matching.inverted, matching.N
    term, rows, counts = index.postings(matching.terms)
    tf = counts.astype(np.float64)
    share = tf / np.bincount(term, tf)[term]
    noise = np.bincount(term, -share * np.log(share))
    values = np.stack(
        (
            (np.log((N + 1) / matching.n) / np.log(N + 1))[term],
            np.log1p(tf) / np.log1p(index.lengths[rows].astype(np.float64)),
            (1 - noise / np.log(N + 1))[term],
        )
    )
    if len(matching.relevant):
        others = matching.not_relevant if len(matching.not_relevant) else np.setdiff1d(rows, matching.relevant)

        def means(documents: Array) -> Array:
            inside = np.isin(rows, documents)
            sums = [np.bincount(term[inside], each[inside], len(matching.terms)) for each in values]
            return np.array(sums) / max(len(documents), 1)

        kept = means(matching.relevant) > means(others) + 1e-12
        if kept.any():
            values *= kept[:, term]
    return np.bincount(rows, values.sum(axis=0) * matching.weights[term], len(index.live))


@retrieval_model
def clustered(matching: Matching, neighbours: int = 15, share: float = 0.5, pool: int = 200) -> Array:
    """`bm25`, except that with feedback each of the best `pool` documents takes `share` of its score from its nearest
    `neighbours` among them, weighted by the square of their cosine. Documents that are alike rise together."""
    if share > 1 or not 1 <= neighbours < pool <= 2_000:
        raise OstensiveError("In clustered, share should be at most 1, and pool above neighbours and at most 2,000.")
    scores = bm25(matching)
    rows, _ = _best(scores, matching.inverted.live, pool)
    if len(rows) < 2 or not len(matching.relevant) + len(matching.not_relevant):
        return scores
    cosines = document_cosines(matching.collection, rows)
    np.fill_diagonal(cosines, 0)
    weights = np.where(cosines >= np.sort(cosines)[:, -min(neighbours, len(rows)), None], cosines**2, 0)
    totals = weights.sum(axis=1)
    around = np.divide(weights @ scores[rows], totals, out=scores[rows], where=totals > 0)
    scores[rows] += share * (around - scores[rows])
    return scores


BM25 = retrieval_model.parse("bm25")


def search(
    collection: Snapshot,
    query: WeightedTerms,
    top: int,
    model: Spec[Array] = BM25,
    exclude: Rows = (),
    relevant: Rows = (),
    not_relevant: Rows = (),
) -> Hits:
    """Documents are rows of the collection, and rows below 0 are ignored."""
    terms, weights = np.fromiter(query, np.int64, len(query)), np.fromiter(query.values(), np.float64, len(query))
    n = collection.statistics.containing.take(terms, mode="clip")
    usable = (terms >= 0) & (n > 0) & (weights > 0)
    if not usable.any():
        return Hits(np.empty(0, np.int64), np.empty(0), 0)
    index, N = inverted(collection), collection.statistics.documents
    scores = model(
        Matching(
            collection, index, N, terms[usable], weights[usable], n[usable], _known(relevant), _known(not_relevant)
        )
    )
    scores[_known(exclude)] = 0
    rows, total = _best(scores, index.live, top)
    return Hits(rows, scores[rows], total)


def _best(scores: Array, live: Array, top: int) -> tuple[Array, int]:
    rows, total = _leaders.sized(len(scores))(scores, live, max(min(top, len(scores)), 1))
    return rows[np.argsort(-scores[rows], kind="stable")[:top]], int(total)


def _known(rows: Rows) -> Array:
    found = np.asarray(rows, np.int64)
    return found[found >= 0]


@Kernel
def _add_saturated(
    scores: Array,
    starts: Array,
    ends: Array,
    weights: Array,
    rows: Array,
    counts: Array,
    lengths: Array,
    fixed: float,
    per_word: float,
) -> None:
    for term in range(len(weights)):
        weight, found, tfs = weights[term], rows[starts[term] : ends[term]], counts[starts[term] : ends[term]]
        # Rows beyond the scores belong to later revisions.
        for posting in range(np.searchsorted(found, len(scores))):
            row, tf = np.uint32(found[posting]), np.float64(tfs[posting])
            scores[row] += weight * tf / (tf + fixed + per_word * np.float64(lengths[row]))


@Kernel
def _leaders(scores: Array, live: Array, top: int) -> tuple[Array, int]:
    """Ascending rows among which are the `top` best, and the number of matches."""
    # Rows above a floor are collected. When the buffer is full its worse half goes, and the floor rises.
    rows = np.empty(2 * top + 64, np.int64)
    size, total, floor = 0, 0, 0.0
    for first in range(0, len(scores), 256):
        block, is_live, above = scores[first : first + 256], live[first : first + 256], 0
        # This loop has no branches, so it is vectorised, and it rules out nearly every block.
        for place in range(len(block)):
            total += int((block[place] > 0) & is_live[place])
            above += int(block[place] > floor)
        for place in range(len(block) if above else 0):
            if block[place] > floor and is_live[place]:
                rows[size] = first + place
                size += 1
                if size == len(rows):
                    best = np.argsort(-scores[rows], kind="mergesort")[:top]
                    floor, size = scores[rows[best[-1]]], top
                    rows[:top] = rows[np.sort(best)]
    return rows[:size], total
