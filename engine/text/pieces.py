"""Cutting texts into pieces that no word crosses, so that each distinct piece is analysed only once."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, offsets_of
from ..kernel import Kernel

COMPILE_AT_BYTES = 400_000
COMPILED_AT_BYTES = 5_000
"""Once the loop is loaded, it is the quicker way from this much text."""


class Pieces(NamedTuple):
    """Text `i` has the pieces `codes[offsets[i]:offsets[i + 1]]`, which are places in `distinct`."""

    offsets: Array
    codes: Array
    distinct: list[str]


def cut(texts: pl.Series) -> Pieces:
    """Cuts at spaces. Much text is also cut at ASCII punctuation and has A to Z lowered, to make fewer pieces."""
    if texts.estimated_size() < (COMPILED_AT_BYTES if _cut.is_compiled else COMPILE_AT_BYTES):
        pieces, bounds, places = [], [0], defaultdict(count().__next__)
        for text in texts.to_list():
            pieces += text.split() if text else ()
            bounds.append(len(pieces))
        return Pieces(np.array(bounds), np.fromiter(map(places.__getitem__, pieces), np.int32), list(places))
    offsets = offsets_of(texts.str.len_bytes().fill_null(0).to_numpy())
    data = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8)
    bits = (len(data) // 32).bit_length()
    while (found := _cut.compiled()(data, offsets, _FOLDED, bits))[0][-1] < 0:
        bits += 2
    ends, codes, letters = found
    return Pieces(ends, codes, letters.tobytes().decode().split("\0")[:-1])


def _folded(byte: int) -> int:
    """0 between pieces."""
    # The lower case of I depends on the language, and <, = and > combine with a following stroke.
    if byte > 127 or chr(byte) in "I<=>":
        return byte
    return ord(chr(byte).lower()) if chr(byte).isalnum() else 0


_FOLDED = np.array([_folded(byte) for byte in range(256)], np.uint8)


@Kernel
def _cut(data: Array, offsets: Array, folded: Array, bits: int) -> tuple[Array, Array, Array]:
    """The offsets and codes of `Pieces`, and the bytes of each distinct piece followed by a zero. The last offset is -1
    if a hash table of `2 ** bits` slots proved too small."""
    ends, codes = np.zeros(len(offsets), np.int64), np.empty(len(data) // 2 + len(offsets), np.int32)
    letters, starts = np.empty(len(data) + len(offsets) + 1, np.uint8), np.zeros(1 << bits, np.int64)
    # A slot has a key and a code. Up to eight bytes are their own key, so most pieces need no comparing. A longer
    # piece's key is a hash whose last byte is zero, as no short piece's is.
    table = np.zeros((1 << bits, 2), np.uint64)
    byte_bits, spread, shift = np.uint64(8), np.uint64(0x9E3779B97F4A7C15), np.uint64(64 - bits)
    size = distinct = used = 0
    for text in range(len(offsets) - 1):
        key, length, stop = np.uint64(0), 0, offsets[text + 1]
        for at in range(offsets[text], stop + 1):
            byte = folded[data[np.uint64(at)]] if at < stop else np.uint8(0)
            letters[np.uint64(used + length)] = byte
            if byte:
                key = (key << byte_bits if length < 8 else key * spread) ^ np.uint64(byte)
                length += 1
            elif length:
                key = key if length <= 8 else (key * spread | np.uint64(511)) ^ np.uint64(255)
                slot = np.int64(key * spread >> shift)
                while table[slot, 0]:
                    if table[slot, 0] == key:
                        same, start = length + 1 if length <= 8 else 0, starts[table[slot, 1]] if length > 8 else 0
                        while same <= length and letters[used + same] == letters[start + same]:
                            same += 1
                        if same > length:
                            break
                    slot = (slot + 1) & (len(table) - 1)
                if not table[slot, 0]:
                    table[slot, 0], table[slot, 1], starts[distinct] = key, distinct, used
                    distinct, used = distinct + 1, used + length + 1
                    if 2 * distinct > len(table):
                        return ends - 1, codes, letters
                codes[size] = table[slot, 1]
                key, length, size = np.uint64(0), 0, size + 1
        ends[text + 1] = size
    return ends, codes[:size], letters[:used]
