"""Keys with numbers that add up, and changing them without copying them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from ..replay.layers import is_among

SMALL = 5_000

Computed = TypeVar("Computed")

COUNT = "n"
"""Every tally has this column, the number of things behind a row. A row is gone when it reaches 0."""


def _added(parts: list[pl.DataFrame], keys: Sequence[str]) -> pl.DataFrame:
    rows = pl.concat(parts, how="vertical_relaxed")
    return rows.group_by(keys).sum() if keys else rows.sum()


@dataclass(frozen=True)
class Sums:
    """A large tally keeps the rows that changed apart from the rest, so that a change never copies it."""

    keys: tuple[str, ...]
    base: pl.DataFrame
    changed: pl.DataFrame | None = None
    """Takes the place of every row of `base` that has the same first key."""
    _leaders: dict[Hashable, tuple[int, pl.DataFrame]] = field(default_factory=dict)
    _results: dict[Hashable, Any] = field(default_factory=dict)

    def plus(self, new: pl.DataFrame, old: pl.DataFrame) -> "Sums":
        if new.height == old.height <= SMALL and set(new.rows()) == set(old.rows()):
            return self
        difference = [new, old.with_columns(-pl.exclude(self.keys) if self.keys else -pl.all())]
        if self.base.height <= SMALL and self.changed is None:
            added = _added([self.base, *difference], self.keys)
            return Sums(self.keys, added.filter(pl.col(COUNT) != 0) if self.keys else added)
        if self.changed is not None and self.changed.height > SMALL + self.base.height // 16:
            return Sums(self.keys, self.all()).plus(new, old)
        key, changed = self.keys[0], self.base.clear() if self.changed is None else self.changed
        fresh = pl.concat([new[key], old[key]]).unique().to_frame().filter(~self._in(changed[key]))[key]
        before = [self.base.filter(self._in(fresh))] if len(fresh) else []
        return Sums(self.keys, self.base, _added([changed, *before, *difference], self.keys), self._leaders)

    def _in(self, values: pl.Series) -> pl.Expr:
        return pl.col(self.keys[0]).is_in(values.implode(), nulls_equal=True)

    def _with_changes(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.changed is None:
            return rows
        parts = [rows.filter(~self._in(self.changed[self.keys[0]])), self.changed.filter(pl.col(COUNT) != 0)]
        return pl.concat(parts, how="vertical_relaxed")

    def result(self, name: Hashable, compute: Callable[[pl.DataFrame], Computed]) -> Computed:
        """Something that takes all the rows, worked out again only once they have changed."""
        if name not in self._results:
            self._results[name] = compute(self.all())
        return self._results[name]

    def all(self) -> pl.DataFrame:
        return self._with_changes(self.base)

    def among(self, values: pl.Series) -> pl.DataFrame:
        """The rows that have one of these first keys."""
        return self._with_changes(self.base.filter(self._in(values))).filter(self._in(values))

    def top(self, count: int, order: Sequence[pl.Expr], descending: Sequence[bool]) -> pl.DataFrame:
        """The first rows in an order that has no ties. Nulls come last."""
        name = (*map(str, order), *descending)
        needed = count + (0 if self.changed is None else self.changed.height)
        held, leaders = self._leaders.get(name, (-1, self.base))
        if held < needed:
            held = 2 * needed + 1_000
            leaders = self.base.top_k(held, by=order, reverse=[not each for each in descending])
            self._leaders[name] = (held, leaders)
        return self._with_changes(leaders).sort(order, descending=descending, nulls_last=True).head(count)


def of_sessions(rows: pl.DataFrame, sessions: pl.DataFrame) -> pl.DataFrame:
    """The rows that belong to these sessions, each with its session's other columns."""
    return (
        rows.join(sessions, on="stream") if sessions.width > 1 else rows.filter(is_among("stream", sessions["stream"]))
    )


def counted(rows: pl.DataFrame, keys: Sequence[str], *sums: pl.Expr, **named: pl.Expr) -> pl.DataFrame:
    """A tally's result: for each key, the number of rows and these sums."""
    totals = [pl.len().alias(COUNT), *sums]
    if not keys:
        return rows.select(*totals, **named)
    # The streaming engine groups many rows about twice as fast, but takes longer to start.
    grouped = rows.lazy().group_by(keys).agg(*totals, **named)
    return grouped.collect(engine="streaming" if rows.height > 100_000 else "in-memory")
