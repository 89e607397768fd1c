"""Queries as text and as weighted terms. `bread^2` gives a word twice the usual weight."""

import re
from collections.abc import Iterable

from ..errors import OstensiveError
from .index import Snapshot
from .retrieval import WeightedTerms

MAX_QUERY = 20_000
"""Characters."""

_WEIGHTED = re.compile(r"(.+)\^([0-9]{1,6}(?:\.[0-9]+)?|\.[0-9]+)")


def pieces_of(text: str) -> list[tuple[str, float]]:
    """What stands between the spaces of a query, each with its weight."""
    if len(text) > MAX_QUERY:
        raise OstensiveError(f"The query has {len(text):,} characters, and the limit is {MAX_QUERY:,}.")
    matches = ((piece, _WEIGHTED.fullmatch(piece)) for piece in text.split())
    return [(match[1], float(match[2])) if match else (piece, 1.0) for piece, match in matches]


def term_ids(collection: Snapshot, text: str) -> list[int]:
    """The text's terms in order; -1 for one that the vocabulary lacks, which does not grow with what people type."""
    vocabulary = collection.index.vocabulary
    return [vocabulary.term_ids.get(term, -1) for term in vocabulary.analyzer.terms(vocabulary.analyzer.words(text))]


def parse_query(collection: Snapshot, text: str) -> WeightedTerms:
    """A term that is repeated has the sum of its weights."""
    query: WeightedTerms = {}
    for piece, weight in pieces_of(text):
        for term in term_ids(collection, piece):
            if term >= 0:
                query[term] = query.get(term, 0.0) + weight
    return query


def spelling_of(collection: Snapshot, term: int) -> str | None:
    """The term's commonest word, if any document has it."""
    word = collection.statistics.spelling.take(term, mode="clip")
    return collection.index.vocabulary.words[word] if word >= 0 else None


def weighted(words: Iterable[tuple[str, float]]) -> str:
    """The words as a query that could be typed."""
    return " ".join(f"{word}^{weight:.3f}".rstrip("0").rstrip(".").removesuffix("^1") for word, weight in words)


def written(collection: Snapshot, query: WeightedTerms) -> str:
    """The terms that can match, in their commonest spellings."""
    return weighted((word, weight) for term, weight in query.items() if (word := spelling_of(collection, term)))
