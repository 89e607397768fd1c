"""Putting each session's records together and in order."""

import secrets

import numpy as np

from ..arrays import Array
from ..kernel import Kernel
from .records import Records

_LAST = 2**62
# Drawn afresh, so that no choice of session ids can crowd one part of the hash table.
_SPREAD = np.uint64(secrets.randbits(64) | 1)


def in_order(records: Records) -> tuple[Records, Array]:
    """By timestamp, then `seq`, then arrival, with undated snippets first; and the offsets of the sessions."""
    streams = records.numbers("stream").astype(np.uint64, copy=False)
    keys = records.numbers("timestamp", -_LAST), records.numbers("seq", _LAST), records.numbers("log_arrival")
    bits = (2 * len(streams) + 1).bit_length()
    slots = (streams * _SPREAD >> np.uint64(64 - bits)).view(np.int64)
    streams, times, seqs, arrivals = map(_read_only, (streams, *keys))
    order, offsets, disordered = _grouped.sized(4 * len(streams))(streams, times, seqs, arrivals, slots, bits)
    # The log is nearly in order already, so only the sessions that need it are sorted.
    if disordered.any():
        sessions = np.arange(len(disordered)).repeat(np.diff(offsets))
        rows = np.flatnonzero(disordered[sessions])
        order[rows] = order[rows[np.lexsort([*(key[order[rows]] for key in reversed(keys)), sessions[rows]])]]
    return records.taken(order), offsets


def _read_only(values: Array) -> Array:
    """Numba would compile a kernel again for each mix of arrays that can and cannot be written to."""
    values = values.view()
    values.flags.writeable = False
    return values


@Kernel
def _grouped(
    streams: Array, times: Array, seqs: Array, arrivals: Array, slots: Array, bits: int
) -> tuple[Array, Array, Array]:
    """The rows of each session as they lie, sessions in order of first row, and which of them are out of order."""
    session_at, session_of = np.zeros(1 << bits, np.int32), np.empty(len(streams), np.int32)
    latest, disordered = np.empty(len(streams), np.int64), np.zeros(len(streams), np.bool_)
    offsets = np.zeros(len(streams) + 2, np.int64)
    count = 0
    for row in range(len(streams)):
        slot = slots[row]
        while session_at[slot] and streams[latest[session_at[slot] - 1]] != streams[row]:
            slot = (slot + 1) & (len(session_at) - 1)
        if not session_at[slot]:
            latest[count] = row
            count += 1
            session_at[slot] = count
        session = session_at[slot] - 1
        before = latest[session]
        if times[row] <= times[before]:
            disordered[session] |= (times[row], seqs[row], arrivals[row]) < (
                times[before], seqs[before], arrivals[before],
            )  # fmt: skip
        latest[session], session_of[row] = row, session
        offsets[session + 2] += 1
    for session in range(count):
        offsets[session + 2] += offsets[session + 1]
    order = np.empty(len(streams), np.int64)
    for row in range(len(streams)):
        order[offsets[session_of[row] + 1]] = row
        offsets[session_of[row] + 1] += 1
    return order, offsets[: count + 1].copy(), disordered[:count]
