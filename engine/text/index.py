"""A collection's documents as bags of words, at any of its revisions."""

import threading
from dataclasses import dataclass
from math import ceil

import numpy as np

from ..arrays import Array, Growing, looked_up
from ..notes import progress
from ..parallel import WORKERS, ahead
from ..store import Store
from .bags import Bags, bags_of, full_text
from .segments import Segment, save_segment, saved_segments
from .statistics import Statistics
from .vocabulary import Vocabulary

SEGMENT_BYTES, SMALLEST_SEGMENT = 24_000_000, 200
SAVE_AT_DOCUMENTS = 200
_KEPT_REVISIONS = 4


@dataclass(frozen=True)
class Snapshot:
    """The collection at one revision. It does not change when documents arrive."""

    index: "Index"
    bags: Bags
    statistics: Statistics

    def rows_of(self, doc_ids: list[str]) -> Array:
        """The row of each document's version at this revision; -1 where its text is not known."""
        rows = looked_up(self.index.latest_row, doc_ids)
        while (newer := rows >= self.statistics.revision).any():
            rows[newer] = self.index.previous_row.values[rows[newer]]
        known = rows >= 0
        rows[known] = np.where(self.index.has_text.values[rows[known]], rows[known], -1)
        return rows


class Index:
    """Row `i` is what revision `i + 1` added: a version of a document, or nothing if it changed a setting."""

    def __init__(self, collection: str, language: str) -> None:
        self.collection = collection
        self.vocabulary = Vocabulary(language)
        self.doc_ids: list[str | None] = []
        self.latest_row: dict[str, int] = {}
        self.previous_row = Growing(np.int64)
        """The version that each row replaced, or -1."""
        self.has_text = Growing(np.bool_)
        self.is_document = Growing(np.bool_)
        self._offsets, self._words, self._counts = Growing(np.int64, (0,)), Growing(np.int32), Growing(np.uint16)
        self._name = f"{language} {collection}"
        self._saved = 0
        self._snapshots = {0: Snapshot(self, self._bags(), Statistics())}
        self._lock = threading.Lock()

    def at(self, store: Store, revision: int) -> Snapshot:
        if snapshot := self._snapshots.get(revision):
            return snapshot
        with self._lock:
            if revision > len(self.doc_ids):
                self._catch_up(store, revision)
            nearest = self._snapshots[min(self._snapshots, key=lambda held: abs(held - revision))].statistics
            rows = np.arange(*sorted((nearest.revision, revision)))
            rows = rows[self.is_document.values[rows]]
            replaced = self.previous_row.values[rows]
            changes = (rows, replaced[replaced >= 0])
            added, removed = changes if revision > nearest.revision else changes[::-1]
            bags = self._bags()
            snapshot = Snapshot(self, bags, nearest.changed(revision, added, removed, bags, self.vocabulary))
            # Older snapshots are pointed at the current arrays too, so that outgrown ones can be freed.
            kept = list(self._snapshots.items())[-_KEPT_REVISIONS:]
            self._snapshots = {held: Snapshot(self, bags, old.statistics) for held, old in kept} | {revision: snapshot}
            return snapshot

    def _bags(self) -> Bags:
        return Bags(self._offsets.values, self._words.values, self._counts.values)

    def _catch_up(self, store: Store, revision: int) -> None:
        if not self.doc_ids:
            for segment in saved_segments(store, self._name, 0, self.vocabulary):
                self._add(segment)
            self._saved = len(self.doc_ids)

        size = self._segment_size(store, revision)

        def analysed(after: int) -> Segment:
            documents = store.documents.revisions(self.collection, after, min(after + size, revision))
            texts = full_text(documents)
            return Segment(documents["doc_id"].to_list(), (texts != "").to_numpy(), bags_of(self.vocabulary, texts))

        with progress("Indexing", revision - len(self.doc_ids), " documents") as advance:
            for segment in ahead(analysed, range(len(self.doc_ids), revision, size)):
                self._add(segment)
                if len(self.doc_ids) - self._saved >= SAVE_AT_DOCUMENTS:
                    self._save(store)
                advance(len(segment.doc_ids))

    def _segment_size(self, store: Store, revision: int) -> int:
        """Large, since each segment looks up its own words, but so that all threads have some and memory is bounded."""
        first, count = len(self.doc_ids), revision - len(self.doc_ids)
        if count <= SMALLEST_SEGMENT:
            return SMALLEST_SEGMENT
        sample = full_text(store.documents.revisions(self.collection, first, first + SMALLEST_SEGMENT))
        # The floor guards against a collection whose later documents are far longer than its first.
        each = max(int(sample.estimated_size()) // len(sample), 2_000)
        rounds = ceil(count * each / SEGMENT_BYTES / WORKERS)
        return max(ceil(count / rounds / WORKERS), SMALLEST_SEGMENT)

    def _add(self, segment: Segment) -> None:
        first = len(self.doc_ids)
        previous, latest = [], {}
        for row, doc_id in enumerate(segment.doc_ids, first):
            previous.append(-1 if doc_id is None else latest.get(doc_id, self.latest_row.get(doc_id, -1)))
            if doc_id is not None:
                latest[doc_id] = row
        self._offsets.extend(segment.bags.offsets[1:] + len(self._words))
        self._words.extend(segment.bags.words)
        self._counts.extend(segment.bags.counts)
        self.has_text.extend(segment.has_text)
        self.is_document.extend([doc_id is not None for doc_id in segment.doc_ids])
        self.previous_row.extend(previous)
        self.doc_ids += segment.doc_ids
        # Last, because readers follow it into the arrays above without the lock.
        self.latest_row.update(latest)

    def _save(self, store: Store) -> None:
        offsets, words, counts = self._bags()
        first, start = self._saved, offsets[self._saved]
        bags = Bags(offsets[first:] - start, words[start:], counts[start:])
        segment = Segment(self.doc_ids[first:], self.has_text.values[first:], bags)
        save_segment(store, self._name, first, segment, self.vocabulary)
        self._saved = len(self.doc_ids)
        store.derived.built_on(store.last_position)


def collection_at(store: Store, collection: str, revision: int | None = None) -> Snapshot:
    """The collection at a revision, by default its latest, analysed as its settings then asked."""
    state = store.documents.state(collection)
    revision = state.revision if revision is None else revision
    language = state.language(revision)
    return store.kept(("index", collection, language), lambda: Index(collection, language)).at(store, revision)
