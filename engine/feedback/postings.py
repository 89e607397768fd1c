"""The loops over postings. A posting is one candidate term in one document."""

import numpy as np

from ..arrays import Array
from ..kernel import Kernel


@Kernel
def gathered(
    offsets: Array,
    rows: Array,
    word_offsets: Array,
    words: Array,
    word_counts: Array,
    snippet_offsets: Array,
    snippet_words: Array,
    snippet_counts: Array,
    term_of: Array,
    term_count: int,
    size: int,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Each session's distinct terms, and for each document the candidates that it contains and how often."""
    candidate_offsets, ends = np.zeros(len(offsets), np.int64), np.zeros(len(rows) + 1, np.int64)
    terms, first_words = np.empty(size, np.int32), np.empty(size, np.int32)
    contained, frequencies = np.empty(size, np.int32), np.empty(size, np.int32)
    last_posting, place_of = np.empty(size, np.int32), np.zeros(term_count, np.int32)
    candidates, postings = 0, 0
    for session in range(len(offsets) - 1):
        first = candidates
        for document in range(offsets[session], offsets[session + 1]):
            row, first_posting = rows[document], postings
            if row >= 0:
                start, end = word_offsets[row], word_offsets[row + 1]
                bag, counts = words[start:end], word_counts[start:end]
            else:
                start, end = snippet_offsets[~row], snippet_offsets[~row + 1]
                bag, counts = snippet_words[start:end], snippet_counts[start:end]
            for entry in range(len(bag)):
                term = term_of[bag[entry]]
                candidate = place_of[term] - 1
                if candidate < first:
                    candidate = candidates
                    terms[candidate], first_words[candidate] = term, bag[entry]
                    candidates += 1
                    place_of[term] = candidates
                elif last_posting[candidate] >= first_posting:
                    frequencies[last_posting[candidate]] += counts[entry]
                    continue
                last_posting[candidate] = postings
                contained[postings], frequencies[postings] = candidate, counts[entry]
                postings += 1
            ends[document + 1] = postings
        candidate_offsets[session + 1] = candidates
    return (
        candidate_offsets, terms[:candidates], first_words[:candidates], contained[:postings], frequencies[:postings],
        ends,
    )  # fmt: skip


@Kernel
def summed(contained: Array, ends: Array, weights: Array, candidates: int) -> Array:
    sums = np.zeros(candidates)
    for document in range(len(weights)):
        for posting in range(ends[document], ends[document + 1]):
            sums[contained[posting]] += weights[document]
    return sums


@Kernel
def saturated_sums(contained: Array, frequencies: Array, ends: Array, weights: Array, candidates: int) -> Array:
    sums = np.zeros(candidates)
    for document in np.flatnonzero(weights):
        for posting in range(ends[document], ends[document + 1]):
            sums[contained[posting]] += weights[document] * frequencies[posting] / (frequencies[posting] + 1)
    return sums


@Kernel
def matched(offsets: Array, terms: Array, other_offsets: Array, others: Array, values: Array, term_count: int) -> Array:
    """For each of a session's `terms`, the value of the same term among its `others`, or 0."""
    found, place_of = np.zeros(len(terms)), np.zeros(term_count, np.int32)
    for session in range(len(offsets) - 1):
        first, last = other_offsets[session], other_offsets[session + 1]
        if first == last:
            continue
        for other in range(first, last):
            place_of[others[other]] = other + 1
        for candidate in range(offsets[session], offsets[session + 1]):
            if place_of[terms[candidate]] > first:
                found[candidate] = values[place_of[terms[candidate]] - 1]
    return found
