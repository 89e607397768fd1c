"""A family's tables at one moment: the saved rows, under those of the sessions that changed since they were saved.

Saving costs more than replaying a session, so small changes stay in memory. A layer never changes, and so whoever
holds an earlier one can still read what a session's rows used to be.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ..arrays import Array
from ..store import Store
from .family import Family, Tables

_REMEMBERED_READS = 32
_FEW_KEYS = 5_000

Wanted = str | Array | None


class Saved:
    """What is in the derived file. A new object stands for it after each save."""

    def __init__(self, store: Store, family: Family, position: int) -> None:
        self._store, self._family = store, family
        self.position = position
        self.successor: Layer | None = None
        """After the next save: the file as it is then, under the rows that the save replaced."""
        self._recent: dict[tuple[str, str, bytes], pl.DataFrame] = {}

    def read(self, table: str, columns: Sequence[str] | None, equal: dict[str, Wanted]) -> pl.DataFrame:
        if self.successor:
            return self.successor.read(table, columns, **equal)
        name = f"{self._family.name}_{table}"
        for column in ("stream", "person", "client"):
            keys = equal.get(column)
            if isinstance(keys, np.ndarray) and len(keys) <= _FEW_KEYS:
                # Each statistic on a page asks in turn for the same few changed sessions.
                key = (table, column, keys.tobytes())
                if key not in self._recent:
                    if len(self._recent) >= _REMEMBERED_READS:
                        del self._recent[next(iter(self._recent))]
                    self._recent[key] = self._stored(name, None, {column: keys})
                return matching(self._recent[key], columns, {**equal, column: None})
        return self._stored(name, columns, equal)

    def _stored(self, name: str, columns: Sequence[str] | None, equal: dict[str, Wanted]) -> pl.DataFrame:
        rows = self._store.derived.read(name, columns, **equal)
        assert rows is not None, "a family's first refresh makes its tables"
        return rows


@dataclass(frozen=True)
class Layer:
    saved: Saved
    position: int
    """The tables are complete up to this position in the log."""
    streams: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    """The sessions whose saved rows no longer hold."""
    changed_at: Array = field(default_factory=lambda: np.empty(0, np.int64))
    rows: Tables = field(default_factory=dict)

    def under(self, rows: Tables, replaced: Array, position: int) -> "Layer":
        """The layer in which these rows take the place of those of the streams `replaced`."""
        stay = ~np.isin(self.streams, replaced)
        if self.rows:
            rows = {name: pl.concat([_without(self.rows[name], replaced), new]) for name, new in rows.items()}
        changed_at = np.append(self.changed_at[stay], np.full(len(replaced), position))
        return Layer(self.saved, position, np.append(self.streams[stay], replaced), changed_at, rows)

    def changed_since(self, earlier: "Layer") -> Array | None:
        """The streams whose rows may differ, or None if the earlier layer can no longer be read."""
        steps: list[Layer] = [self]
        saved = earlier.saved
        while saved is not self.saved:
            if saved.successor is None:
                return None
            steps.append(saved.successor)
            saved = saved.successor.saved
        return np.concatenate([step.streams[step.changed_at > earlier.position] for step in steps])

    def read(self, table: str, columns: Sequence[str] | None = None, **equal: Wanted) -> pl.DataFrame:
        """The rows whose columns have these values, or one of an array of them. None means any value."""
        if not self.rows:
            return self.saved.read(table, columns, equal)
        recent, wanted = matching(self.rows[table], columns, equal), equal.get("stream")
        if isinstance(wanted, np.ndarray) and len(wanted) <= _FEW_KEYS and np.isin(wanted, self.streams).all():
            return recent
        saved = self.saved.read(table, columns and list(dict.fromkeys([*columns, "stream"])), equal)
        return pl.concat([_without(saved, self.streams).select(recent.columns), recent], how="vertical_relaxed")


def is_among(column: str, keys: Array | pl.Series) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(keys).implode())


def _without(rows: pl.DataFrame, streams: Array) -> pl.DataFrame:
    return rows.filter(~is_among("stream", streams))


def matching(rows: pl.DataFrame, columns: Sequence[str] | None, equal: dict[str, Wanted]) -> pl.DataFrame:
    conditions = [
        pl.col(name) == pl.lit(value) if isinstance(value, str) else is_among(name, value)
        for name, value in equal.items()
        if value is not None
    ]
    rows = rows.filter(conditions) if conditions else rows
    return rows[list(columns)] if columns else rows
