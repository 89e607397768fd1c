"""Choosing each session's best candidates."""

import numpy as np

from ..arrays import Array
from ..kernel import Kernel
from ..text.index import Snapshot

# Scores that are equal on paper can differ in their last bits, and must still tie.
_PRECISION = 1e10


def best(
    offsets: Array, scores: Array, terms: Array, first_words: Array, collection: Snapshot, top: int
) -> tuple[Array, Array]:
    """(offsets, candidates) of each session's `top`, best first. Ties go by word. A score of NaN is left out."""
    if top < 1:
        return np.zeros(len(offsets), np.int64), np.empty(0, np.int64)
    vocabulary = collection.index.vocabulary
    return _best.sized(len(scores) * (1 + top // 50))(
        offsets, np.rint(scores * _PRECISION), terms, first_words, collection.statistics.spelling,
        vocabulary.suggestible.values, vocabulary.letters.values, vocabulary.letter_offsets.values,
        min(top, len(scores)),
    )  # fmt: skip


@Kernel
def _best(
    offsets: Array,
    scores: Array,
    terms: Array,
    first_words: Array,
    spelling: Array,
    suggestible: Array,
    letters: Array,
    letter_offsets: Array,
    top: int,
) -> tuple[Array, Array]:
    # Looking a word up waits for memory, so it is done only for the few candidates that score high enough.
    words = np.empty(len(scores), np.int32)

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
    heap = np.empty(top, np.int32)
    ends = np.zeros(len(offsets), np.int64)
    chosen = np.empty(min(len(scores), top * len(offsets)), np.int64)
    lanes, contenders = np.empty(2 * top + 8), np.empty(len(scores), np.int32)
    for session in range(len(offsets) - 1):
        own, floor, count = scores[offsets[session] : offsets[session + 1]], -np.inf, 0
        if len(own) > 4 * len(lanes):
            # Dealt into lanes, the best of each tell what score a little more than `top` candidates reach.
            lanes[:] = -np.inf
            for start in range(0, len(own) - len(lanes) + 1, len(lanes)):
                row = own[start : start + len(lanes)]
                for lane in range(len(row)):
                    lanes[lane] = row[lane] if row[lane] > lanes[lane] else lanes[lane]
            lanes.sort()
            floor = lanes[top + 6]
        while True:
            for place in range(len(own)):
                if own[place] >= floor:
                    candidate = offsets[session] + place
                    word = spelling[min(terms[candidate], len(spelling) - 1)]
                    words[candidate], contenders[count] = first_words[candidate] if word < 0 else word, candidate
                    count += int(suggestible[words[candidate]])
            if count >= top or floor == -np.inf:
                break
            floor, count = -np.inf, 0
        size = 0
        ends[session + 1] = ends[session]
        # The steps after the last contender empty the heap, worst first.
        for step in range(count + min(count, top)):
            candidate = contenders[min(step, count - 1)]
            if step >= count:
                size -= 1
                chosen[ends[session] + size], candidate = heap[0], heap[size]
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
    return ends, chosen[: ends[-1]]
