"""The counts that every ranker is a formula over, gathered once for the candidates of one or many sessions."""

from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Array
from ..lazy import lazy
from ..text.index import Index, Snapshot
from ..text.statistics import Statistics
from .postings import gathered, matched, saturated_sums, summed
from .relevant import Feedback

_occurrences: WeakKeyDictionary[Index, tuple[Statistics, Array, float]] = WeakKeyDictionary()


def _occurrences_in(collection: Snapshot) -> tuple[Array, float]:
    """By term and in all. It takes a pass over the vocabulary, so the latest answer is kept."""
    statistics, held = collection.statistics, _occurrences.get(collection.index)
    if held is None or held[0] is not statistics:
        counts = statistics.word_counts[:-1]
        by_term = np.bincount(collection.index.vocabulary.term_of.values[: len(counts)], counts)
        held = _occurrences[collection.index] = (statistics, np.append(by_term, 0.0), float(counts.sum()))
    return held[1:]


def _owners(offsets: Array) -> Array:
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


class Counts:
    """A candidate is a term of a session's relevant documents. Arrays have one value for each, unless they say not."""

    def __init__(self, feedback: Feedback, first: int, last: int) -> None:
        self._feedback, self._sessions = feedback, (first, last)
        self.collection = collection = feedback.collection
        self.documents = documents = feedback.relevant.part(first, last)
        self.document_offsets = documents.offsets
        self.degree = documents.degree
        """For each relevant document, its degree."""
        self.iteration = documents.iteration
        """For each relevant document, its iteration."""
        self.N = collection.statistics.documents
        """The number of documents in the collection."""
        vocabulary = collection.index.vocabulary
        size = int(documents.sizes(collection.bags).sum())
        self.offsets, self.term, self.first_word, self.contained, self.frequency, self.ends = gathered.sized(2 * size)(
            documents.offsets, documents.row, *collection.bags, *documents.snippets, vocabulary.term_of.values,
            len(vocabulary.terms), size,
        )  # fmt: skip
        self.n = collection.statistics.containing.take(self.term, mode="clip").astype(np.float64)
        """How many documents of the collection contain the term."""

    def containing(self, weights: Array | float = 1.0) -> Array:
        """The sum of `weights` (one for each relevant document) over those documents that contain the term."""
        return summed.sized(len(self.contained))(self.contained, self.ends, self._each(weights), len(self.n))

    def occurrences(self, weights: Array | float = 1.0) -> Array:
        """As `containing`, but a document's weight counts once for every time that it has the term."""
        weighted = self.frequency * (self.per_posting(weights) if isinstance(weights, np.ndarray) else weights)
        return np.bincount(self.contained, weighted, len(self.n))

    def saturated(self, weights: Array) -> Array:
        """As `containing`, but a document's weight is multiplied by tf / (tf + 1)."""
        return saturated_sums.sized(len(self.contained))(
            self.contained, self.frequency, self.ends, weights, len(self.n)
        )

    def total(self, weights: Array | float = 1.0) -> Array:
        """The sum of `weights` over all the relevant documents of the candidate's session."""
        return self.per_candidate(np.bincount(self.session_of, self._each(weights), len(self.offsets) - 1))

    def highest(self, values: Array) -> Array:
        """For each relevant document, the highest of `values` among the documents of its session."""
        highest = np.full(len(self.offsets) - 1, -np.inf)
        np.maximum.at(highest, self.session_of, values)
        return highest[self.session_of]

    def by_document(self, values: Array) -> Array:
        """For each relevant document, the sum of `values` (one for each posting)."""
        sums, filled = np.zeros(len(self.degree)), self.ends[1:] > self.ends[:-1]
        sums[filled] = np.add.reduceat(values, self.ends[:-1][filled])
        return sums

    def per_posting(self, by_document: Array) -> Array:
        return by_document.repeat(self.ends[1:] - self.ends[:-1])

    def per_candidate(self, by_session: Array) -> Array:
        return by_session.repeat(self.offsets[1:] - self.offsets[:-1])

    def _each(self, weights: Array | float) -> Array:
        return np.zeros(len(self.degree)) + weights

    @lazy
    def session_of(self) -> Array:
        """For each relevant document, its session."""
        return _owners(self.document_offsets)

    @lazy
    def r(self) -> Array:
        """How many relevant documents contain the term."""
        return self.containing()

    @lazy
    def R(self) -> Array:
        """How many relevant documents the candidate's session has."""
        return self.total()

    @lazy
    def tf(self) -> Array:
        """How often the term occurs in the relevant documents."""
        return self.occurrences()

    @lazy
    def cf(self) -> Array:
        """How often the term occurs in the collection."""
        return _occurrences_in(self.collection)[0].take(self.term, mode="clip")

    @lazy
    def tokens(self) -> float:
        """The number of words in the collection."""
        return _occurrences_in(self.collection)[1]

    @lazy
    def length(self) -> Array:
        """For each relevant document, its number of words."""
        return self.by_document(self.frequency)

    @lazy
    def idf(self) -> Array:
        """ln((N + 1) / (n + 0.5)), which is always above 0."""
        return self._idf(self.n)

    def _idf(self, n: Array) -> Array:
        return np.log((self.N + 1) / (n + 0.5))

    @lazy
    def centroid(self) -> Array:
        """The mean of the relevant documents' tf-idf vectors, each of unit length."""
        weights = self.frequency * self.idf.take(self.contained)
        norms = np.sqrt(self.by_document(weights * weights)) * np.diff(self.document_offsets)[self.session_of]
        return np.bincount(self.contained, weights / self.per_posting(norms), len(self.n))

    @lazy
    def negative_centroid(self) -> Array:
        """The same for the documents judged not relevant."""
        others = Counts(self._feedback._replace(relevant=self._feedback.not_relevant()), *self._sessions)
        return self.among(others.offsets, others.term, others.centroid)

    @lazy
    def query_vector(self) -> Array:
        """The term's weight in the query's idf vector of unit length."""
        offsets, terms = self._feedback.queries().part(*self._sessions)
        weights, owners = self._idf(self.collection.statistics.containing.take(terms, mode="clip")), _owners(offsets)
        return self.among(offsets, terms, weights / np.sqrt(np.bincount(owners, weights * weights))[owners])

    @lazy
    def in_query(self) -> Array:
        """Whether the term is in the query."""
        offsets, terms = self._feedback.queries().part(*self._sessions)
        return self.among(offsets, terms, np.ones(len(terms))) > 0

    @lazy
    def tried(self) -> Array:
        """Whether the term has ever been in the session's query."""
        offsets, terms = self._feedback.tried().part(*self._sessions)
        return self.among(offsets, terms, np.ones(len(terms))) > 0

    @lazy
    def precedents(self) -> tuple[Array, Array]:
        """The share of the similar earlier sessions that added the term, and their number. Only `blend` has them."""
        found, (first, last) = self._feedback.precedents, self._sessions
        if found is None:
            return np.zeros(len(self.n)), np.zeros(len(self.n), np.int64)
        entries = slice(found.offsets[first], found.offsets[last])
        offsets = found.offsets[first : last + 1] - entries.start
        terms = self.collection.index.vocabulary.term_of.values[found.words[entries]]
        similarity, sessions = (self.among(offsets, terms, values[entries] * 1.0) for values in found[2:4])
        # The 1 keeps a few faintly similar sessions from counting as much as many close ones.
        return similarity / self.per_candidate(found.totals[first:last] + 1), sessions.astype(np.int64)

    @lazy
    def query_sizes(self) -> Array:
        """For each session, the number of terms in its query."""
        return np.diff(self._feedback.queries().part(*self._sessions).offsets)

    @lazy
    def word(self) -> Array:
        """The id of the term's commonest spelling."""
        return self.words_of(slice(None))

    def words_of(self, candidates: Array | slice) -> Array:
        spelling = self.collection.statistics.spelling.take(self.term[candidates], mode="clip")
        return np.where(spelling < 0, self.first_word[candidates], spelling)

    @lazy
    def spelling(self) -> Array:
        """The term as it is shown."""
        words = self.collection.index.vocabulary.words
        return np.array([words[word] for word in self.word.tolist()], str)

    def among(self, offsets: Array, terms: Array, values: Array) -> Array:
        """The value of the same term in its session's part of these `terms`, or 0."""
        if not len(terms):
            return np.zeros(len(self.n))
        term_count = len(self.collection.index.vocabulary.terms)
        return matched.sized(len(self.n))(self.offsets, self.term, offsets, terms, values, term_count)
