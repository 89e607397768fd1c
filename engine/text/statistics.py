"""What ranking needs to know about a whole collection at one revision."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..kernel import Kernel
from .bags import Bags
from .vocabulary import Vocabulary


@dataclass(frozen=True)
class Statistics:
    """Arrays by term end in a spare cell, so that `take(terms, mode="clip")` also answers for terms met since."""

    revision: int = 0
    documents: int = 0
    containing: Array = field(default_factory=lambda: np.zeros(1, np.int32))
    """By term: how many documents contain it."""
    spelling: Array = field(default_factory=lambda: np.full(1, -1, np.int32))
    """By term: its commonest word, or the first in alphabetical order among equals; -1 if no document has it."""
    word_counts: Array = field(default_factory=lambda: np.zeros(1, np.int64))
    """By word: how often it occurs."""

    def changed(self, revision: int, added: Array, removed: Array, bags: Bags, vocabulary: Vocabulary) -> "Statistics":
        """The statistics after these rows of `bags` join and leave the collection."""
        term_of, first_word = vocabulary.term_of.values, vocabulary.first_word.values
        terms = int(term_of.max(initial=0)) + 1
        containing, spelling = _widened(self.containing, terms), _widened(self.spelling, terms)
        word_counts = _widened(self.word_counts, len(term_of))
        rows = np.concatenate((added, removed))
        signs = np.concatenate((np.ones(len(added), np.int64), np.full(len(removed), -1)))
        steps = int((bags.offsets[rows + 1] - bags.offsets[rows]).sum())
        touched = _tally.sized(steps)(rows, signs, *bags, term_of, containing, word_counts)
        spelling[touched] = first_word[touched]
        for term in vocabulary.spellings.keys() & touched.tolist():
            words = [word for word in vocabulary.spellings[term] if word < len(term_of)]
            spelling[term] = min(words, key=lambda word: (-word_counts[word], vocabulary.words[word]))
        spelling[touched[containing[touched] == 0]] = -1
        return Statistics(revision, self.documents + len(added) - len(removed), containing, spelling, word_counts)


def _widened(values: Array, size: int) -> Array:
    return np.concatenate((values, np.full(size + 1 - len(values), values[-1], values.dtype)))


@Kernel
def _tally(
    rows: Array,
    signs: Array,
    offsets: Array,
    words: Array,
    counts: Array,
    term_of: Array,
    containing: Array,
    word_counts: Array,
) -> Array:
    last_seen = np.zeros(len(containing), np.int32)
    for index in range(len(rows)):
        for entry in range(offsets[rows[index]], offsets[rows[index] + 1]):
            word_counts[words[entry]] += signs[index] * counts[entry]
            term = term_of[words[entry]]
            if last_seen[term] != index + 1:
                last_seen[term] = index + 1
                containing[term] += signs[index]
    return np.flatnonzero(last_seen)
