"""Where in the log each key's rows lie, so that finding them reads a few row groups and not the table."""

import numpy as np
import polars as pl

from ..arrays import Array, SortedRuns

ROW_GROUP = 122_880
MAX_RANGES = 32
_SORTED_KEYS = 20_000
"""Beyond this many, hashing first is quicker than sorting them all."""


def merged(keys: Array, rows: Array) -> tuple[Array, Array]:
    """One (first, last) row for each distinct key."""
    if not len(keys):
        return keys, rows
    order = np.argsort(keys)
    keys, rows = keys[order], rows[order]
    starts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
    first, last = np.minimum.reduceat(rows[:, 0], starts), np.maximum.reduceat(rows[:, 1], starts)
    return keys[starts], np.column_stack((first, last))


class Extents:
    """For each key, ranges of positions that cover its rows."""

    def __init__(self) -> None:
        # One attribute, so that a reader sees both parts from the same moment.
        self._parts = (SortedRuns(2), SortedRuns(2))

    def restore(self, keys: Array, rows: Array) -> None:
        self._parts[0].add(keys, rows)

    def add(self, keys: Array, positions: Array) -> None:
        firsts = lasts = positions
        if len(keys) > _SORTED_KEYS:
            rows = pl.DataFrame({"key": keys, "first": positions, "last": positions})
            keys, firsts, lasts = (
                cells.to_numpy() for cells in rows.group_by("key").agg(pl.min("first"), pl.max("last"))
            )
        self._parts[1].add(*merged(keys, np.column_stack((firsts, lasts))))

    def settle(self) -> tuple[Array, Array]:
        """Reduce what was added since the last call to one range a key, and return those."""
        settled, recent = self._parts
        runs = recent.runs or [(np.empty(0, np.uint64), np.empty((0, 2), np.int64))]
        keys, rows = merged(np.concatenate([run[0] for run in runs]), np.concatenate([run[1] for run in runs]))
        settled.add(keys, rows)
        self._parts = (settled, SortedRuns(2))
        return keys, rows

    def has(self, keys: Array) -> Array:
        settled, recent = self._parts
        return (settled.count(keys) + recent.count(keys)) > 0

    def find(self, keys: Array) -> Array:
        return np.concatenate([part.find(keys) for part in self._parts])


def within(ranges: Array) -> str:
    """An SQL condition on `position` that covers the ranges with a few wider ones."""
    if not len(ranges):
        return "false"
    ranges = ranges[np.argsort(ranges[:, 0])]
    firsts, lasts = ranges[:, 0], np.maximum.accumulate(ranges[:, 1])
    gaps = firsts[1:] - lasts[:-1]
    cuts = np.flatnonzero(gaps > ROW_GROUP)
    cuts = np.sort(cuts[np.argsort(-gaps[cuts])[: MAX_RANGES - 1]])
    pairs = zip([firsts[0], *firsts[cuts + 1]], [*lasts[cuts], lasts[-1]], strict=True)
    return "(" + " OR ".join(f"position BETWEEN {first} AND {last}" for first, last in pairs) + ")"
