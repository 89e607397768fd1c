"""Sums over a study's sessions that follow new events by difference, so that their cost does not grow with the log.

A tally is a pure function from kept rows to keys and numbers that add up across sessions (or across people). It is run
once over everything. After that it is run only on the sessions that changed: as they were, and as they are.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ..arrays import Array
from ..replay.family import FAMILIES, Family
from ..replay.kept import KeptTables
from ..replay.layers import Layer, Wanted, is_among

KEPT_TALLIES = 128
KEPT_BYTES = 1 << 30
SMALL = 5_000

Computed = TypeVar("Computed")

COUNT = "n"
"""Every tally has this column, the number of things behind a row. A row is gone when it reaches 0."""


class Rows:
    """The kept rows of one study at one moment, or of only some of its sessions."""

    def __init__(self, layer_of: Callable[[Family], Layer], study: str, streams: Array | None = None) -> None:
        self._layer_of, self._study, self._streams = layer_of, study, streams
        self.layers: dict[Family, Layer] = {}
        """Those that have been read."""

    def read(self, table: str, columns: Sequence[str], **equal: Wanted) -> pl.DataFrame:
        family = FAMILIES[table]
        layer = self.layers[family] = self._layer_of(family)
        return layer.read(table, list(dict.fromkeys(columns)), study=self._study, stream=self._streams, **equal)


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


class Tallies:
    """The sums most recently asked for, each with the layers that it was computed from."""

    def __init__(self) -> None:
        self._held: OrderedDict[Hashable, tuple[Sums, dict[Family, Layer], int]] = OrderedDict()

    def get(
        self,
        kept: KeptTables,
        study: str,
        name: Hashable,
        keys: Sequence[str],
        tally: Callable[[Rows], pl.DataFrame],
        by_person: bool = False,
    ) -> Sums:
        """With `by_person`, the tally need only add up across people: it always sees all of a person's sessions."""

        def signed(rows: Rows) -> pl.DataFrame:
            found = tally(rows)
            found = found[[*keys, *(column for column in found.columns if column not in keys)]]
            return found.cast({name: pl.Int64 for name, kind in found.schema.items() if kind == pl.UInt32})

        sums, before, size = self._held.pop((study, name), (None, {}, 0))
        layers = {family: kept.layer(family) for family in before}
        changes = [layers[family].changed_since(layer) for family, layer in before.items()]
        known = [streams for streams in changes if streams is not None]
        if sums is None or len(known) < len(changes):
            sums = None
        elif len(streams := np.unique(np.concatenate(known))):
            if by_person:
                streams = _of_same_people(streams, before[FAMILIES["sessions"]], layers[FAMILIES["sessions"]])
            new, old = (signed(Rows(each.__getitem__, study, streams)) for each in (layers, before))
            sums = None if _would_cancel(new, old) else sums.plus(new, old)
        if sums is None:
            rows = Rows(kept.layer, study)
            sums, layers = Sums(tuple(keys), signed(rows)), rows.layers
            size = int(sums.base.estimated_size())
        self._held[study, name] = (sums, layers, size)
        while len(self._held) > KEPT_TALLIES or sum(held[2] for held in self._held.values()) > max(size, KEPT_BYTES):
            self._held.popitem(last=False)
        return sums


def _would_cancel(new: pl.DataFrame, old: pl.DataFrame) -> bool:
    """Whether a huge value has been corrected. It swallowed the digits of the others, so subtracting it will not do."""
    for column in (name for name, kind in old.schema.items() if kind.is_float()):
        was, now = (np.abs(each[column].drop_nulls().to_numpy()).max(initial=0) for each in (old, new))
        if was > 1e9 and not was < 1e3 * now:
            return True
    return False


def _of_same_people(streams: Array, *layers: Layer) -> Array:
    people = np.unique(np.concatenate([each.read("sessions", ["person"], stream=streams)["person"] for each in layers]))
    return np.unique(np.concatenate([each.read("sessions", ["stream"], person=people)["stream"] for each in layers]))


def of_sessions(rows: pl.DataFrame, sessions: pl.DataFrame) -> pl.DataFrame:
    """The rows that belong to these sessions, each with its session's other columns."""
    return (
        rows.join(sessions, on="stream") if sessions.width > 1 else rows.filter(is_among("stream", sessions["stream"]))
    )


def counted(rows: pl.DataFrame, keys: Sequence[str], *sums: pl.Expr, **named: pl.Expr) -> pl.DataFrame:
    """A tally's result: for each key, the number of rows and these sums."""
    totals = [pl.len().alias(COUNT), *sums]
    return rows.group_by(keys).agg(*totals, **named) if keys else rows.select(*totals, **named)
