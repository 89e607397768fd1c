"""The counts that every ranker is a formula over, gathered once for the candidates of one or many sessions."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..kernel import Kernel
from ..text.bags import Bags
from ..text.index import Snapshot


@dataclass(frozen=True)
class Relevant:
    """Relevant documents whose text is known. Session `i` has entries `offsets[i]` to `offsets[i + 1]`."""

    offsets: Array
    row: Array
    """A row of the collection's bags, or `~row` of `snippets`."""
    degree: Array
    iteration: Array
    snippets: Bags

    def sizes(self, collection: Bags) -> Array:
        """For each document, its number of distinct words."""
        sizes = np.empty(len(self.row), np.int64)
        for chosen, bags, rows in ((self.row >= 0, collection, self.row), (self.row < 0, self.snippets, ~self.row)):
            sizes[chosen] = bags.offsets[rows[chosen] + 1] - bags.offsets[rows[chosen]]
        return sizes

    def part(self, first: int, last: int) -> "Relevant":
        """Those of sessions `first` up to `last`."""
        start, end = self.offsets[first], self.offsets[last]
        entries = (values[start:end] for values in (self.row, self.degree, self.iteration))
        return Relevant(self.offsets[first : last + 1] - start, *entries, snippets=self.snippets)


class Counts:
    """A candidate is a term of a session's relevant documents. What a ranker reads here has one value for each."""

    def __init__(self, relevant: Relevant, collection: Snapshot) -> None:
        self._relevant = relevant
        self.degree = relevant.degree
        """For each relevant document, its degree."""
        self.iteration = relevant.iteration
        """For each relevant document, its iteration."""
        self.N = collection.statistics.documents
        """The number of documents in the collection."""
        vocabulary = collection.index.vocabulary
        size = int(relevant.sizes(collection.bags).sum())
        self.offsets, self.term, self.first_word, self._candidates, self._ends = _gather.sized(2 * size)(
            relevant.offsets, relevant.row, *collection.bags[:2], *relevant.snippets[:2], vocabulary.term_of.values,
            len(vocabulary.terms), size,
        )  # fmt: skip
        self.n = collection.statistics.containing.take(self.term, mode="clip").astype(np.float64)
        """How many documents of the collection contain the term."""

    def containing(self, weights: Array | float = 1.0) -> Array:
        """The sum of `weights` (one for each relevant document) over those documents that contain the term."""
        return _summed.sized(len(self._candidates))(self._candidates, self._ends, self._each(weights), len(self.term))

    def total(self, weights: Array | float = 1.0) -> Array:
        """The sum of `weights` over all the relevant documents of the candidate's session."""
        offsets = self._relevant.offsets
        sessions = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        return np.repeat(np.bincount(sessions, self._each(weights), len(offsets) - 1), np.diff(self.offsets))

    def without(self, scores: Array, sessions: Array, terms: Array) -> Array:
        """The scores, with NaN for each of these terms in its session."""
        return _struck.sized(len(scores))(scores.copy(), self.offsets, self.term, sessions, terms)

    def _each(self, weights: Array | float) -> Array:
        return np.ones(len(self.degree)) * weights


@Kernel
def _gather(
    offsets: Array,
    rows: Array,
    word_offsets: Array,
    words: Array,
    snippet_offsets: Array,
    snippet_words: Array,
    term_of: Array,
    term_count: int,
    size: int,
) -> tuple[Array, Array, Array, Array, Array]:
    """Each session's distinct terms, and for each document the candidates that it contains."""
    candidate_offsets, ends = np.zeros(len(offsets), np.int64), np.zeros(len(rows) + 1, np.int64)
    terms, first_words = np.empty(size, np.int32), np.empty(size, np.int32)
    contained, last_document = np.empty(size, np.int32), np.empty(size, np.int32)
    place_of = np.zeros(term_count, np.int32)
    candidates, postings = 0, 0
    for session in range(len(offsets) - 1):
        first = candidates
        for document in range(offsets[session], offsets[session + 1]):
            row = rows[document]
            if row >= 0:
                bag = words[word_offsets[row] : word_offsets[row + 1]]
            else:
                bag = snippet_words[snippet_offsets[~row] : snippet_offsets[~row + 1]]
            for word in bag:
                term = term_of[word]
                candidate = place_of[term] - 1
                if candidate < first:
                    candidate = candidates
                    terms[candidate], first_words[candidate] = term, word
                    candidates += 1
                    place_of[term] = candidates
                elif last_document[candidate] == document:
                    continue
                last_document[candidate] = document
                contained[postings] = candidate
                postings += 1
            ends[document + 1] = postings
        candidate_offsets[session + 1] = candidates
    return candidate_offsets, terms[:candidates], first_words[:candidates], contained[:postings], ends


@Kernel
def _summed(contained: Array, ends: Array, weights: Array, candidates: int) -> Array:
    sums = np.zeros(candidates)
    for document in range(len(weights)):
        for posting in range(ends[document], ends[document + 1]):
            sums[contained[posting]] += weights[document]
    return sums


@Kernel
def _struck(scores: Array, offsets: Array, candidates: Array, sessions: Array, terms: Array) -> Array:
    for index in range(len(terms)):
        first = offsets[sessions[index]]
        for found in np.flatnonzero(candidates[first : offsets[sessions[index] + 1]] == terms[index]):
            scores[first + found] = np.nan
    return scores
