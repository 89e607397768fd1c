"""Finding the earlier reformulations that began from similar terms, and what they added."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..kernel import Kernel

STREAM, CLIENT, PERSON, STARTED, MOMENT, DIGEST, START, SPLIT, END = range(9)
"""The columns of a remembered reformulation. It had used `words[START:SPLIT]`, and added `words[SPLIT:END]`."""
WIDTH = 9

LATEST_PER_TERM = 200
SEVERAL_PEOPLE = 3
"""A term that no document has is offered only if so many people added it. No request can change this."""


@Kernel
def added_by_neighbours(
    offsets: Array,
    terms: Array,
    started: Array,
    now: Array,
    table: Array,
    alive: Array,
    words: Array,
    old: Array,
    recent: Array,
    term_of: Array,
    containing: Array,
    documents: int,
    term_count: int,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """For each session, the words that similar reformulations added, with the sum of their similarities and their
    number; then each session's sum of similarities over those sessions, and a digest of what was used.

    `old` and `recent` have three rows: a term that was used, a moment, and the reformulation; sorted in that order.
    """

    def weight(term: Any) -> Any:
        return np.log((documents + 1) / (containing[min(term, len(containing) - 1)] + 0.5)) ** 2

    sessions = len(offsets) - 1
    ends, totals, digests = np.zeros(sessions + 1, np.int64), np.zeros(sessions), np.zeros(sessions, np.int64)
    asked_by, place_of = np.zeros(term_count, np.int32), np.zeros(term_count, np.int32)
    weights = np.zeros(term_count, np.float32)
    offered, sums, uses = [0][:0], [0.0][:0], [0][:0]
    for session in range(sessions):
        near, own = np.empty((offsets[session + 1] - offsets[session]) * LATEST_PER_TERM, np.int64), 0.0
        size = 0
        for term in terms[offsets[session] : offsets[session + 1]]:
            asked_by[term], weights[term] = session + 1, weight(term)
            own += float(weights[term])
            first, last = np.searchsorted(old[0], term), np.searchsorted(old[0], term + 1)
            last = first + np.searchsorted(old[1, first:last], now[session] + 1)
            low, high = np.searchsorted(recent[0], term), np.searchsorted(recent[0], term + 1)
            high = low + np.searchsorted(recent[1, low:high], now[session] + 1)
            taken = 0
            while taken < LATEST_PER_TERM and (last > first or high > low):
                from_old = high == low
                if last > first and high > low:
                    one, other = table[old[2, last - 1]], table[recent[2, high - 1]]
                    from_old = (one[MOMENT], one[DIGEST]) > (other[MOMENT], other[DIGEST])
                if from_old:
                    last -= 1
                else:
                    high -= 1
                row = old[2, last] if from_old else recent[2, high]
                if alive[row] and table[row, STARTED] < started[session]:
                    near[size] = row
                    size += 1
                    taken += 1
        near, capacity = np.sort(near[:size]), 0
        for row in near:
            capacity += table[row, END] - table[row, SPLIT]
        # For each added term: the word and digest of one that added it, how many did, how many people, and who.
        added, similar = np.zeros((capacity, 4 + SEVERAL_PEOPLE), np.int64), np.zeros(capacity)
        count, closest = 0, 0.0
        for index in range(size):
            row = near[index]
            if index and row == near[index - 1]:
                continue
            if index and table[row, STREAM] != table[near[index - 1], STREAM]:
                closest = 0.0
            shared, theirs = 0.0, 0.0
            for word in words[table[row, START] : table[row, SPLIT]]:
                term = term_of[word]
                if weights[term] == 0:
                    weights[term] = weight(term)
                theirs += float(weights[term])
                shared += float(weights[term]) * (asked_by[term] == session + 1)
            # On this grid sums are exact, so they do not depend on the order in which sessions were remembered.
            similarity = np.ceil(shared / np.sqrt(own * theirs) * 2**30) / 2**30
            totals[session] += max(similarity - closest, 0.0)
            closest = max(closest, similarity)
            digests[session] = (digests[session] + (table[row, DIGEST] & 0xFFFFFFFF)) & 0xFFFFFFFF
            for word in words[table[row, SPLIT] : table[row, END]]:
                place = place_of[term_of[word]] - 1
                if place < 0:
                    place = count
                    count += 1
                    place_of[term_of[word]] = count
                if added[place, 2] == 0 or table[row, DIGEST] > added[place, 1]:
                    added[place, 0], added[place, 1] = word, table[row, DIGEST]
                added[place, 2] += 1
                similar[place] += similarity
                people, is_new = added[place, 3], True
                for person in range(people):
                    is_new = is_new and added[place, 4 + person] != table[row, PERSON]
                if is_new and people < SEVERAL_PEOPLE:
                    added[place, 3], added[place, 4 + people] = people + 1, table[row, PERSON]
        for place in range(count):
            term = term_of[added[place, 0]]
            place_of[term] = 0
            if containing[min(term, len(containing) - 1)] > 0 or added[place, 3] == SEVERAL_PEOPLE:
                offered.append(added[place, 0])
                sums.append(similar[place])
                uses.append(added[place, 2])
        ends[session + 1] = len(offered)
    return ends, np.array(offered), np.array(sums), np.array(uses), totals, digests
