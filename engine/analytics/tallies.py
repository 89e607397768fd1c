"""Sums over a study's sessions that follow new events by difference, so that their cost does not grow with the log.

A tally is a pure function from kept rows to keys and numbers that add up across sessions (or across people). It is run
once over everything. After that it is run only on the sessions that changed: as they were, and as they are.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from ..replay.family import FAMILIES, Family
from ..replay.kept import KeptTables
from ..replay.layers import Layer, Wanted
from ..store import Store
from .sums import Sums

KEPT_TALLIES = 128
KEPT_BYTES = 1 << 30
REDONE_SESSIONS = 2_000
"""Up to this many, sums of fractions are taken afresh, so that not even their last digits depend on what came when."""


class Rows:
    """The kept rows of one study (or with None, of all) at one moment, or of only some of its sessions."""

    def __init__(self, layer_of: Callable[[Family], Layer], study: str | None, streams: Array | None = None) -> None:
        self._layer_of, self._study, self._streams = layer_of, study, streams
        self.layers: dict[Family, Layer] = {}
        """Those that have been read."""
        self.sessions = 0

    def read(self, table: str, columns: Sequence[str], **equal: Wanted) -> pl.DataFrame:
        family = FAMILIES[table]
        layer = self.layers[family] = self._layer_of(family)
        rows = layer.read(table, list(dict.fromkeys(columns)), study=self._study, stream=self._streams, **equal)
        if table != "sessions":
            return rows
        self.sessions = rows.height
        return rows.sort("stream") if rows.height <= REDONE_SESSIONS and "stream" in columns else rows


Tally = Callable[[Rows], pl.DataFrame]


class _Held(NamedTuple):
    sums: Sums
    layers: dict[Family, Layer]
    """Those that it was computed from."""
    size: float
    is_redone: bool


class Tallies:
    """The sums most recently asked for."""

    def __init__(self) -> None:
        self._held: OrderedDict[Hashable, _Held] = OrderedDict()

    def get(
        self,
        kept: KeptTables,
        study: str | None,
        name: Hashable,
        keys: Sequence[str],
        tally: Tally,
        by_person: bool = False,
    ) -> Sums:
        """With `by_person`, the tally need only add up across people: it always sees all of a person's sessions."""

        def signed(rows: Rows) -> pl.DataFrame:
            found = tally(rows)
            found = found[[*keys, *(column for column in found.columns if column not in keys)]]
            return found.cast({column: pl.Int64 for column, kind in found.schema.items() if kind == pl.UInt32})

        held = self._held.pop((study, name), None)
        if held is None or (held := _followed(held, kept, study, signed, by_person)) is None:
            rows = Rows(kept.layer, study)
            base = signed(rows)
            is_redone = rows.sessions <= REDONE_SESSIONS and any(kind.is_float() for kind in base.drop(keys).dtypes)
            held = _Held(Sums(tuple(keys), base), rows.layers, base.estimated_size(), is_redone)
        self._held[study, name] = held
        room = max(held.size, KEPT_BYTES)
        while len(self._held) > KEPT_TALLIES or sum(each.size for each in self._held.values()) > room:
            self._held.popitem(last=False)
        return held.sums


def tallies_of(store: Store) -> Tallies:
    return store.kept("tallies", Tallies)


def _followed(held: _Held, kept: KeptTables, study: str | None, tally: Tally, by_person: bool) -> _Held | None:
    """Brought up to date by difference, or None if it has to start again."""
    before, now = held.layers, {family: kept.layer(family) for family in held.layers}
    changes = [streams for family in now if (streams := now[family].changed_since(before[family])) is not None]
    if len(changes) < len(now):
        return None
    if not len(streams := np.unique(np.concatenate(changes))):
        return held._replace(layers=now)
    if held.is_redone:
        return None
    if by_person:
        streams = _of_same_people(streams, before[FAMILIES["sessions"]], now[FAMILIES["sessions"]])
    new, old = (tally(Rows(layers.__getitem__, study, streams)) for layers in (now, before))
    return None if _would_cancel(new, old) else held._replace(sums=held.sums.plus(new, old), layers=now)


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
