"""Expanding a query from a thesaurus: one that people wrote, or one drawn from the collection."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from ..errors import OstensiveError, unknown
from ..results import Result
from .analysis import analyzer
from .index import Snapshot
from .queries import pieces_of, spelling_of, term_ids, weighted
from .similarity import METHODS

WEIGHTS = {"synonym": 1.0, "replacement": 1.0, "narrower": 0.5, "broader": 0.25, "related": 0.25}
"""What a term gets, as a share of the weight of the word that led to it."""
AUTOMATIC_WEIGHT = 0.5
"""Times the similarity."""
MAX_WORDS, MAX_TOP = 100, 1_000
ENTRY_SCHEMA = {"terms": pl.List(pl.String), "relation": pl.String, "related": pl.List(pl.String)}
"""Each of `terms` leads to each of `related`."""

Phrase = tuple[str, ...]


class Link(NamedTuple):
    word: str
    relation: str
    term: str
    weight: float


def automatic(collection: Snapshot, query: str, method: str, top: int) -> Result:
    """Each word brings its `top` most similar terms."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    language = collection.index.vocabulary.analyzer
    words = {word: weight for piece, weight in pieces_of(query) for word in language.words(piece)}
    if len(words) > MAX_WORDS or not 1 <= top <= MAX_TOP:
        raise OstensiveError(f"Give at most {MAX_WORDS} words, and a --top from 1 to {MAX_TOP:,}.")
    asked = {term: word for word in words for term in term_ids(collection, word) if term >= 0}
    links = []
    for term, word in asked.items():
        similar = METHODS[method](collection, term, top + len(asked) - 1)
        for other in islice((other for other in similar if other not in asked), top):
            weight = AUTOMATIC_WEIGHT * words[word] * similar[other]
            links.append(Link(word, method, spelling_of(collection, other) or "", weight))
    return _expanded(list(words.items()), links, language.language)


def from_entries(entries: pl.DataFrame, query: str, language: str) -> Result:
    """As in Solr, the longest phrase that has an entry is taken at each place in the query."""
    if not isinstance(entries, pl.DataFrame) or entries.schema != pl.Schema(ENTRY_SCHEMA):
        raise OstensiveError("A thesaurus should have the columns terms (a list), relation and related (a list).")
    for relation in set(entries["relation"]) - set(WEIGHTS):
        raise unknown("relation", relation, WEIGHTS)
    typed = [(word, weight) for piece, weight in pieces_of(query) for word in analyzer("none").words(piece)]
    asked = tuple(analyzer(language).terms([word for word, _ in typed]))
    heads = entries.select(pl.int_range(pl.len()).alias("row"), "terms").explode("terms").drop_nulls()
    rows_of: dict[Phrase, list[int]] = {}
    for row, phrase in zip(heads["row"], _phrases(heads["terms"].to_list(), language), strict=True):
        rows_of.setdefault(phrase, []).append(row)
    longest, at = max(map(len, rows_of), default=0), 0
    kept: list[tuple[str, float]] = []
    links: list[Link] = []
    while at < len(asked):
        size = next(
            (size for size in range(min(longest, len(asked) - at), 1, -1) if asked[at : at + size] in rows_of), 1
        )
        phrase, words = asked[at : at + size], typed[at : at + size]
        found = [entries.row(row)[1:] for row in rows_of.get(phrase, ())]
        stays = all(relation != "replacement" for relation, _ in found)
        for relation, related in found:
            terms = list(filter(None, related or ()))
            for term, other in zip(terms, _phrases(terms, language), strict=True):
                stays |= other == phrase
                if other != phrase:
                    links.append(
                        Link(" ".join(word for word, _ in words), relation, term, words[0][1] * WEIGHTS[relation])
                    )
        kept += words if stays else []
        at += size
    return _expanded(kept, list(dict.fromkeys(links)), language)


def _phrases(texts: list[str], language: str) -> Iterator[Phrase]:
    # Stop words stay, or an entry for "vitamin A" would match every vitamin.
    words = [analyzer("none").words(text) for text in texts]
    terms = iter(analyzer(language).terms([word for each in words for word in each]))
    return (tuple(islice(terms, len(each))) for each in words)


def _expanded(kept: list[tuple[str, float]], links: list[Link], language: str) -> Result:
    """The words of a phrase share its weight. A term that is reached twice has the higher weight."""
    analysis = analyzer(language)
    present = set(analysis.terms([word for word, _ in kept]))
    added: dict[str, tuple[str, float]] = {}
    for link in links:
        words = analysis.words(link.term)
        for word, term in zip(words, analysis.terms(words), strict=True):
            if term not in present and link.weight / len(words) > added.get(term, ("", 0.0))[1]:
                added[term] = (word, link.weight / len(words))
    schema = {"word": pl.String, "relation": pl.String, "term": pl.String, "weight": pl.Float64}
    return Result(query=weighted([*kept, *added.values()]), terms=pl.DataFrame(links, schema, orient="row"))
