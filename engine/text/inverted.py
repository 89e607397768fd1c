"""The inverted index: for each term, the rows that contain it. It is derived in memory from the bags of words."""

import threading
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Array, Growing, spans
from ..kernel import Kernel
from .index import Index, Snapshot

_KEPT_REVISIONS = 4


class Run(NamedTuple):
    """The postings of rows `first` up to `last`. Those of `terms[i]` are at `offsets[i]` to `offsets[i + 1]`."""

    first: int
    last: int
    terms: Array
    offsets: Array
    rows: Array
    counts: Array

    def ranges(self, terms: Array) -> tuple[Array, Array]:
        """Where the postings of each of these terms start and end."""
        terms = terms.astype(self.terms.dtype)
        return self.offsets[self.terms.searchsorted(terms)], self.offsets[self.terms.searchsorted(terms, "right")]


class Inverted(NamedTuple):
    """The postings as of one revision. Runs may hold later rows and replaced ones, which are not `live`."""

    runs: list[Run]
    live: Array
    lengths: Array
    """For each row, its number of words."""
    mean_length: float

    def postings(self, terms: Array) -> tuple[Array, Array, Array]:
        """For each live posting of these terms: its term's place in `terms`, its row and its count."""
        parts = [(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.uint16))]
        for run in self.runs:
            starts, ends = run.ranges(terms)
            entries = spans(starts, ends - starts)
            parts.append((np.arange(len(terms)).repeat(ends - starts), run.rows[entries], run.counts[entries]))
        places, rows, counts = map(np.concatenate, zip(*parts, strict=True))
        live = np.append(self.live, False).take(rows, mode="clip")
        return places[live], rows[live], counts[live]


class _Runs:
    """A few runs of falling size. New rows make a new run, which swallows those that are not much larger."""

    def __init__(self) -> None:
        self._runs: list[Run] = []
        self._lengths = Growing(np.float32)
        self._revisions: dict[int, Inverted] = {}
        self._lock = threading.Lock()

    def at(self, collection: Snapshot) -> Inverted:
        revision = collection.statistics.revision
        if found := self._revisions.get(revision):
            return found
        with self._lock:
            if revision > len(self._lengths):
                self._extend(collection)
            live = collection.index.is_document.values[:revision].copy()
            replaced = collection.index.previous_row.values[:revision]
            live[replaced[replaced >= 0]] = False
            lengths = self._lengths.values[:revision]
            mean = float(lengths.sum(where=live, dtype=np.float64)) / max(collection.statistics.documents, 1)
            kept = {held: old._replace(runs=self._runs) for held, old in self._revisions.items()}
            found = Inverted(self._runs, live, lengths, mean or 1.0)
            self._revisions = dict(list(kept.items())[-_KEPT_REVISIONS:]) | {revision: found}
            return found

    def _extend(self, collection: Snapshot) -> None:
        offsets, words, counts = collection.bags
        runs, first, last = list(self._runs), len(self._lengths), collection.statistics.revision
        while runs and runs[-1].last - runs[-1].first <= 2 * (last - first):
            first = runs.pop().first
        vocabulary = collection.index.vocabulary
        *postings, lengths = _inverted.sized(2 * int(offsets[last] - offsets[first]))(
            first, last, offsets, words, counts, vocabulary.term_of.values, len(vocabulary.terms)
        )
        self._lengths.extend(lengths[len(self._lengths) - first :])
        self._runs = [*runs, Run(first, last, *postings)]


_runs: WeakKeyDictionary[Index, _Runs] = WeakKeyDictionary()


def inverted(collection: Snapshot) -> Inverted:
    return (_runs.get(collection.index) or _runs.setdefault(collection.index, _Runs())).at(collection)


@Kernel
def _inverted(
    first: int, last: int, offsets: Array, words: Array, counts: Array, term_of: Array, term_count: int
) -> tuple[Array, Array, Array, Array, Array]:
    # Each term's size or next place sits beside the last row that had it, so that both come in one cache line.
    state = np.zeros((term_count, 2), np.int64)
    lengths = np.zeros(last - first, np.float32)
    for row in range(first, last):
        length = 0
        for entry in range(offsets[row], offsets[row + 1]):
            term = term_of[words[entry]]
            length += int(counts[entry])
            if state[term, 1] != row + 1:
                state[term, 1] = row + 1
                state[term, 0] += 1
        lengths[row - first] = length
    terms = np.flatnonzero(state[:, 0]).astype(np.int32)
    starts = np.zeros(len(terms) + 1, np.int64)
    for place in range(len(terms)):
        starts[place + 1] = starts[place] + state[terms[place], 0]
        state[terms[place], 0], state[terms[place], 1] = starts[place], 0
    rows, totals = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint16)
    for row in range(first, last):
        for entry in range(offsets[row], offsets[row + 1]):
            term = term_of[words[entry]]
            place = state[term, 0]
            if state[term, 1] == row + 1:
                totals[place - 1] = min(int(totals[place - 1]) + int(counts[entry]), 65_535)
            else:
                rows[place], totals[place] = row, counts[entry]
                state[term, 0], state[term, 1] = place + 1, row + 1
    return terms, starts, rows, totals, lengths
