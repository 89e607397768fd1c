"""Choosing each session's best candidates."""

import numpy as np

from ..arrays import Array
from ..kernel import Kernel
from ..text.vocabulary import Vocabulary

# Scores that are equal on paper can differ in their last bits, and must still tie.
_DECIMALS = 10


def best(offsets: Array, scores: Array, words: Array, vocabulary: Vocabulary, top: int) -> tuple[Array, Array]:
    """(offsets, candidates) of each session's `top`, best first. Ties go by word. A score of NaN is left out."""
    if top < 1:
        return np.zeros(len(offsets), np.int64), np.empty(0, np.int64)
    return _best.sized(len(scores) * (1 + top // 50))(
        offsets, np.round(scores, _DECIMALS), words, vocabulary.suggestible.values, vocabulary.letters.values,
        vocabulary.letter_offsets.values, min(top, len(scores)),
    )  # fmt: skip


@Kernel
def _best(
    offsets: Array, scores: Array, words: Array, suggestible: Array, letters: Array, letter_offsets: Array, top: int
) -> tuple[Array, Array]:
    def is_worse(one: int, other: int) -> bool | Array:
        if scores[one] != scores[other]:
            return scores[one] < scores[other]
        start, other_start = letter_offsets[words[one]], letter_offsets[words[other]]
        length = letter_offsets[words[one] + 1] - start
        other_length = letter_offsets[words[other] + 1] - other_start
        for step in range(min(length, other_length)):
            if letters[start + step] != letters[other_start + step]:
                return letters[start + step] > letters[other_start + step]
        return length > other_length

    # The best so far, with the worst of them on top.
    heap = np.empty(top, np.int64)
    ends = np.zeros(len(offsets), np.int64)
    chosen = np.empty(min(len(scores), top * len(offsets)), np.int64)
    for session in range(len(offsets) - 1):
        size, floor, last = 0, -np.inf, offsets[session + 1]
        ends[session + 1] = ends[session]
        # The steps after the last candidate empty the heap, worst first.
        for step in range(offsets[session], last + top):
            candidate = step
            if step >= last:
                if size == 0:
                    break
                size -= 1
                chosen[ends[session] + size], candidate = heap[0], heap[size]
            elif not (scores[step] >= floor and suggestible[words[step]]):
                continue
            elif size < top:
                place = size
                while place > 0 and is_worse(candidate, heap[(place - 1) // 2]):
                    heap[place] = heap[(place - 1) // 2]
                    place = (place - 1) // 2
                heap[place] = candidate
                size += 1
                ends[session + 1] += 1
                continue
            elif is_worse(candidate, heap[0]):
                continue
            place = 0
            while 2 * place + 1 < size:
                child = 2 * place + 1
                if child + 1 < size and is_worse(heap[child + 1], heap[child]):
                    child += 1
                if not is_worse(heap[child], candidate):
                    break
                heap[place] = heap[child]
                place = child
            heap[place] = candidate
            floor = scores[heap[0]]
    return ends, chosen[: ends[-1]]
