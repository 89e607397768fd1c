"""A session's evidence, joined to the text of its documents."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, factorize, offsets_of
from ..lazy import once
from ..replay.replay import Replay
from ..text.bags import Bags, bags_of, full_text
from ..text.index import Snapshot
from .evidence import RELEVANT, Evidence, not_relevant

if TYPE_CHECKING:
    from .memory import Precedents

NO_SNIPPETS = Bags(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.uint16))


@dataclass(frozen=True)
class Relevant:
    """Documents whose text is known. Session `i` has entries `offsets[i]` to `offsets[i + 1]`."""

    offsets: Array
    row: Array
    """A row of the collection's bags, or `~row` of `snippets`."""
    degree: Array
    iteration: Array
    source: Array
    """An index into `SOURCES`."""
    document: Array
    """An index into `doc_ids`."""
    doc_ids: pl.Series
    snippets: Bags = NO_SNIPPETS

    def sizes(self, collection: Bags) -> Array:
        """For each document, its number of distinct words."""
        if self.snippets is NO_SNIPPETS:
            return collection.offsets[self.row + 1] - collection.offsets[self.row]
        sizes = np.empty(len(self.row), np.int64)
        for chosen, bags, rows in ((self.row >= 0, collection, self.row), (self.row < 0, self.snippets, ~self.row)):
            sizes[chosen] = bags.offsets[rows[chosen] + 1] - bags.offsets[rows[chosen]]
        return sizes

    def counted(self) -> Array:
        """For each session, R: how many of its documents the evidence calls relevant."""
        so_far = offsets_of(self.source == RELEVANT)[self.offsets]
        return so_far[1:] - so_far[:-1]

    def part(self, first: int, last: int) -> "Relevant":
        """Those of sessions `first` up to `last`."""
        if last - first == len(self.offsets) - 1:
            return self
        start, end = self.offsets[first], self.offsets[last]
        entries = {name: getattr(self, name)[start:end] for name in ENTRY_FIELDS}
        return replace(self, offsets=self.offsets[first : last + 1] - start, **entries)


ENTRY_FIELDS = ("row", "degree", "iteration", "source", "document")


class Queries(NamedTuple):
    """Session `i`'s query has the distinct term ids `terms[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    terms: Array

    def part(self, first: int, last: int) -> "Queries":
        start, end = self.offsets[first], self.offsets[last]
        return Queries(self.offsets[first : last + 1] - start, self.terms[start:end])


class Feedback(NamedTuple):
    """All that a ranker may know of some sessions. What few rankers read is worked out only when one asks."""

    collection: Snapshot
    relevant: Relevant
    queries: Callable[[], Queries]
    tried: Callable[[], Queries]
    """Every term that has been in the query."""
    not_relevant: Callable[[], Relevant]
    precedents: "Precedents | None" = None


def feedback_of(replay: Replay, evidence: Evidence, sessions: Array, collection: Snapshot) -> Feedback:
    """The feedback of these sessions (ascending), which all searched this collection."""
    return Feedback(
        collection,
        with_text(replay, evidence, sessions, collection),
        once(lambda: _queries(replay, sessions, collection, replay.query_terms.episodes.removed_row < 0)),
        once(lambda: _queries(replay, sessions, collection, True)),
        once(
            lambda: with_text(replay, replay.kept("not relevant", lambda: not_relevant(replay)), sessions, collection)
        ),
    )


def _places(replay: Replay, sessions: Array) -> Array:
    places = np.full(len(replay), -1)
    places[sessions] = np.arange(len(sessions))
    return places


def with_text(replay: Replay, evidence: Evidence, sessions: Array, collection: Snapshot) -> Relevant:
    places = _places(replay, sessions)[evidence.session]
    entries = np.flatnonzero(places >= 0)
    documents, doc_ids = evidence.document[entries], evidence.doc_ids
    if len(documents) + 500 < len(doc_ids):
        rows = collection.rows_of(doc_ids.gather(documents).to_list())
    else:
        rows = collection.rows_of(doc_ids.to_list())[documents]
    seen = evidence.snippet_row[entries] >= 0
    known, snippets = seen | (rows >= 0), NO_SNIPPETS
    if seen.any():
        snippets, snippet_of = _snippets(replay, evidence, collection)
        rows[seen] = ~snippet_of[entries[seen]]
    entries = entries[known]
    source = np.full(len(entries), evidence.source) if isinstance(evidence.source, int) else evidence.source[entries]
    return Relevant(
        offsets_of(np.bincount(places[entries], minlength=len(sessions))), rows[known], evidence.degree[entries],
        evidence.iteration[entries], source, evidence.document[entries], evidence.doc_ids,
        snippets,
    )  # fmt: skip


def _snippets(replay: Replay, evidence: Evidence, collection: Snapshot) -> tuple[Bags, Array]:
    """The bags of the texts that sessions saw, and the bag of each entry of the evidence that has one."""

    def analysed() -> tuple[Evidence, Bags, Array]:
        seen, bag_of = evidence.snippet_row >= 0, np.full(len(evidence.session), -1)
        bag_of[seen], texts = factorize(full_text(replay.events.frame(evidence.snippet_row[seen], "title", "text")))
        # Holding the evidence keeps its id from being reused.
        return evidence, bags_of(collection.index.vocabulary, texts), bag_of

    return replay.kept(("snippets", id(evidence), collection.index), analysed)[1:]


def _queries(replay: Replay, sessions: Array, collection: Snapshot, episodes: Array | bool) -> Queries:
    query, vocabulary = replay.query_terms, collection.index.vocabulary
    places = _places(replay, sessions)[replay.sessions[query.episodes.added_row]]
    current = episodes & (places >= 0)
    used, words = np.unique(query.episodes.spelling[current], return_inverse=True)
    word_ids = vocabulary.ids_of([query.words[word] for word in used.tolist()])
    terms = vocabulary.term_of.values[word_ids][words]
    return Queries(offsets_of(np.bincount(places[current], minlength=len(sessions))), terms)
