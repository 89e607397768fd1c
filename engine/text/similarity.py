"""How alike documents are, by the terms they share, and terms, by the documents they share."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array, offsets_of, spans
from .index import Snapshot
from .inverted import inverted

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SAMPLE = 1_000
"""A term in more documents than this is judged by so many of them, evenly spaced."""
ASSOCIATES = 50
CANDIDATES = 100

Similarities = dict[int, float]
"""Term ids, most similar first."""


def term_counts(collection: Snapshot, rows: Array) -> "csr_array":
    """A matrix with a row for each of these documents, and a column for each term id."""
    from scipy.sparse import csr_array

    offsets, words, counts = collection.bags
    sizes = offsets[rows + 1] - offsets[rows]
    entries, vocabulary = spans(offsets[rows], sizes), collection.index.vocabulary
    cells = (counts[entries].astype(np.float64), vocabulary.term_of.values[words[entries]], offsets_of(sizes))
    matrix = csr_array(cells, shape=(len(rows), len(vocabulary.terms)))
    matrix.sum_duplicates()
    return matrix


def document_cosines(collection: Snapshot, rows: Array) -> Array:
    """Between each pair of these documents, with the weights (1 + ln tf) ln((N + 1) / (n + 0.5))."""
    vectors, statistics = term_counts(collection, rows), collection.statistics
    idf = np.log((statistics.documents + 1) / (statistics.containing[vectors.indices] + 0.5))
    vectors.data = (1 + np.log(vectors.data)) * idf
    products = (vectors @ vectors.T).toarray()
    norms = np.sqrt(products.diagonal())
    return products / np.outer(norms, norms)


def cooccurrence(collection: Snapshot, term: int, top: int) -> Similarities:
    """Terms that occur in the same documents: n(a and b) / sqrt(n(a) n(b)). One document alone links no terms."""
    rows = inverted(collection).postings(np.array([term]))[1]
    if not len(rows):
        return {}
    sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE)).astype(np.int64)]
    terms, together = np.unique(term_counts(collection, sample).indices, return_counts=True)
    statistics, vocabulary = collection.statistics, collection.index.vocabulary
    offered = (together > 1) & (terms != term) & vocabulary.suggestible.values[statistics.spelling[terms]]
    terms, n = terms[offered], statistics.containing[terms[offered]].astype(np.float64)
    cosines = np.minimum(together[offered] * len(rows) / len(sample), n) / np.sqrt(len(rows) * n)
    leading = cosines >= (np.partition(cosines, -top)[-top] if len(cosines) > top else 0)
    return _best(collection, dict(zip(terms[leading].tolist(), cosines[leading].tolist(), strict=True)), top)


def neighbours(collection: Snapshot, term: int, top: int) -> Similarities:
    """Terms that keep the same company, even if they never meet: the cosine between their closest associates."""
    associates = cache(lambda other: cooccurrence(collection, other, ASSOCIATES))
    own = associates(term)
    reached: Similarities = {}
    for associate, closeness in own.items():
        for other, onward in associates(associate).items():
            reached[other] = reached.get(other, 0.0) + closeness * onward
    reached.pop(term, None)

    def cosine(theirs: Similarities) -> float:
        shared = sum(value * theirs.get(associate, 0.0) for associate, value in own.items())
        return shared and float(shared / np.linalg.norm(list(own.values())) / np.linalg.norm(list(theirs.values())))

    candidates = _best(collection, reached, max(CANDIDATES, top))
    return _best(collection, {other: cosine(associates(other)) for other in candidates}, top)


METHODS: dict[str, Callable[[Snapshot, int, int], Similarities]] = {
    "cooccurrence": cooccurrence,
    "neighbours": neighbours,
}


def _best(collection: Snapshot, values: Similarities, top: int) -> Similarities:
    words, spelling = collection.index.vocabulary.words, collection.statistics.spelling
    order = sorted(values, key=lambda term: (-round(values[term], 10), words[spelling[term]]))
    return {term: values[term] for term in order[:top] if values[term] > 0}
