"""The array structures that the store, the index and replay share."""

from itertools import repeat
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

FEW = 300
"""For fewer texts than this, a dict is quicker than setting up Polars' categories."""


def factorize(values: pl.Series) -> tuple[Array, pl.Series]:
    """A code for each text (-1 for null), and the distinct texts that the codes stand for."""
    if len(values) < FEW:
        seen: dict[str, int] = {}
        codes = [-1 if value is None else seen.setdefault(value, len(seen)) for value in values.to_list()]
        return np.array(codes, np.int32), pl.Series(list(seen), dtype=pl.String)
    categories = pl.Categories.random()
    coded = values.cast(pl.Categorical(categories))
    numbers = coded.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    texts = pl.Series(np.arange(numbers.max(initial=-1) + 1, dtype=np.uint32)).cat.to(coded.dtype).cast(pl.String)
    return numbers, texts


def distinct(values: pl.Series) -> list[Any]:
    return list(dict.fromkeys(values.to_list())) if len(values) < FEW else values.unique().to_list()


def looked_up(numbers: dict[str, int], keys: list[str], dtype: DTypeLike = np.int64) -> Array:
    """The number of each key, or -1."""
    found = np.empty(len(keys), dtype)
    # In steps, since no other thread can run during one.
    for start in range(0, len(keys), 2_000):
        step = keys[start : start + 2_000]
        found[start : start + 2_000] = np.fromiter(map(numbers.get, step, repeat(-1)), dtype, len(step))
    return found


def gather(values: pl.Series, rows: Array) -> pl.Series:
    """The values at these rows, with null for -1."""
    return values.gather(pl.Series(rows).cast(pl.UInt32, strict=False))


def offsets_of(lengths: Array) -> Array:
    """Where each of the consecutive groups with these lengths starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def spans(starts: Array, lengths: Array) -> Array:
    """The indices `start, start + 1, ...` of every span, one span after another."""
    offsets = offsets_of(lengths)
    return (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])


class Growing:
    """An array that only grows, so that views already handed out stay valid."""

    def __init__(self, dtype: DTypeLike, first: tuple[int, ...] = ()) -> None:
        self._buffer = np.array(first, dtype)
        self.values: Array = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, more: Any) -> None:
        used, size = len(self.values), len(self.values) + len(more)
        if size > len(self._buffer):
            self._buffer = np.empty(max(size + size // 2, 64), self._buffer.dtype)
            self._buffer[:used] = self.values
        self._buffer[used:size] = more
        self.values = self._buffer[:size]


class SortedRuns:
    """A multimap from 64-bit keys to rows of integers, held as a few sorted runs of falling size."""

    def __init__(self, width: int = 0) -> None:
        self._width = width
        self.runs: list[tuple[Array, Array]] = []

    def add(self, keys: Array, rows: Array | None = None) -> None:
        if not len(keys):
            return
        rows = np.empty((len(keys), 0), np.int64) if rows is None else rows
        runs = list(self.runs)
        order = np.argsort(keys)
        keys, rows = keys[order], rows[order]
        while runs and len(runs[-1][0]) <= 2 * len(keys):
            older_keys, older_rows = runs.pop()
            places = np.searchsorted(older_keys, keys)
            keys, rows = np.insert(older_keys, places, keys), np.insert(older_rows, places, rows, axis=0)
        self.runs = [*runs, (keys, rows)]

    def count(self, keys: Array) -> Array:
        """How many rows each key has."""
        counts = np.zeros(len(keys), np.int64)
        if self.runs:
            order = np.argsort(keys)
            ascending = keys[order]
            for held, _ in self.runs:
                counts[order] += np.searchsorted(held, ascending, "right") - np.searchsorted(held, ascending)
        return counts

    def has_any(self, keys: Array) -> bool:
        keys = np.sort(keys)
        return any((held.take(held.searchsorted(keys), mode="clip") == keys).any() for held, _ in self.runs)

    def find(self, keys: Array) -> Array:
        """The rows of all these keys, in no particular order."""
        found, keys = [np.empty((0, self._width), np.int64)], np.sort(keys)
        for held, rows in self.runs:
            starts, ends = held.searchsorted(keys), held.searchsorted(keys, "right")
            found.append(rows[starts[0] : ends[0]] if len(keys) == 1 else rows[spans(starts, ends - starts)])
        return np.concatenate(found)
