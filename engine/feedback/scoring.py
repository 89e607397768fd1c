"""Running a ranker, and taking its best candidates."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..specs import Spec
from .counts import Counts
from .relevant import Feedback
from .selection import best


class Chosen(NamedTuple):
    """Session `i` has `candidates[offsets[i]:offsets[i + 1]]`, best first."""

    offsets: Array
    candidates: Array


class Scored(NamedTuple):
    counts: Counts
    parts: dict[str, Array]
    """For each candidate, its `score` (NaN if it is not to be offered) and the ranker's parts."""

    def best(self, top: int, new: bool = False) -> Chosen:
        """With `new`, terms in the query are left out."""
        scores = self.parts["score"]
        return self.best_of(np.where(self.counts.in_query, np.nan, scores) if new else scores, top)

    def best_of(self, scores: Array, top: int) -> Chosen:
        counts = self.counts
        return Chosen(*best(counts.offsets, scores, counts.term, counts.first_word, counts.collection, top))

    def words(self, candidates: Array) -> list[str]:
        words = self.counts.collection.index.vocabulary.words
        return [words[word] for word in self.counts.words_of(candidates).tolist()]


def score(feedback: Feedback, ranker: Spec, first: int = 0, last: int = 1) -> Scored:
    """Score the candidates of sessions `first` up to `last`."""
    return scores_of(Counts(feedback, first, last), ranker)


def scores_of(counts: Counts, ranker: Spec) -> Scored:
    scores = ranker(counts)
    return Scored(counts, scores if isinstance(scores, dict) else {"score": scores})
