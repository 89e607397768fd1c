"""Records in replay's order, left where they lie. A column is moved or converted only when somebody reads it.

A Polars method that goes through its query engine, as `fill_null` and `gather` do, costs 20 to 80 µs however few the
rows. These keep to the direct ones, which is what lets one replay serve both a million events and a live session.
"""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ..arrays import FEW, Array, factorize, gather

Converted = TypeVar("Converted")


class Records:
    """Record `i` is row `order[i]` of `source`. A row may occur many times, or not at all."""

    def __init__(self, source: pl.DataFrame, order: Array | None = None, earlier: "Records | None" = None) -> None:
        """What `earlier` records of the same log gave to `latest` can serve these too."""
        self.source, self._order = source, order
        self._latest: list[tuple[Hashable, Any]] = earlier._latest if earlier else [(None, None)]
        self.height = source.height if order is None else len(order)
        self._converted: dict[Hashable, Any] = {}
        self._ordered: dict[str, pl.Series] = {}

    def taken(self, rows: Array) -> "Records":
        """These records, which share whatever has been or will be converted."""
        taken = Records(self.source, self._places(rows), self)
        taken._converted = self._converted
        return taken

    def __contains__(self, name: str) -> bool:
        return name in self.source.columns

    def __getitem__(self, name: str) -> pl.Series:
        if name not in self._ordered:
            self._ordered[name] = self.source[name] if self._order is None else _at(self.source[name], self._order)
        return self._ordered[name]

    def at(self, rows: Array, name: str) -> pl.Series:
        """The values of these records, with null for -1."""
        if not len(rows) or rows.min() >= 0:
            return _at(self.source[name], self._places(rows))
        places = np.full(len(rows), -1)
        places[rows >= 0] = self._places(rows[rows >= 0])
        return gather(self.source[name], places)

    def frame(self, rows: Array, *names: str) -> pl.DataFrame:
        """Of the records with these numbers or this mask: the named columns, or else all."""
        source = pl.DataFrame([self.source[name] for name in names]) if names else self.source
        places = self._places(_numbered(rows))
        return source.slice(int(places[0]), 1) if len(places) == 1 else source[places]

    def is_empty(self, name: str) -> bool:
        return self.source[name].null_count() == self.source.height

    def given(self, name: str) -> Array:
        """Whether each record has a value."""
        cells = self.source[name]
        if cells.null_count() in (0, len(cells)):
            return np.full(self.height, not cells.null_count())
        return self._arranged(self._once((name, "given"), lambda: cells.is_not_null().to_numpy()))

    def numbers(self, name: str, missing: float = 0, rows: Array | None = None) -> Array:
        """For all records or these: numbers, flags as 0 and 1, or times in microseconds. Not to be changed."""
        if self.is_empty(name):
            return np.full(self.height if rows is None else len(rows), missing)
        return self._arranged(self._once((name, missing), lambda: _numbers(self.source[name], missing)), rows)

    def choices(self, name: str, choices: tuple[str, ...], rows: Array | None = None) -> Array:
        """Each value's place among the choices, and 0 for null."""

        def places() -> Array:
            if self.source.height < FEW:
                place_of = _places_among(choices)
                return np.array([place_of[value] for value in self.source[name].to_list()], np.int8)
            return _numbers(self.source[name].cast(pl.Enum(choices)).to_physical(), 0).astype(np.int8)

        if self.is_empty(name):
            return self.numbers(name, 0, rows).astype(np.int8)
        return self._arranged(self._once((name, "choices"), places), rows)

    def codes(self, name: str) -> tuple[Array, pl.Series]:
        """As `factorize`. Some of the distinct texts may be those of other rows of `source`."""
        codes, distinct = self._once((name, "codes"), lambda: factorize(self.source[name]))
        return self._arranged(codes), distinct

    def once_each(self, rows: Array, name: str) -> tuple[Array, pl.Series]:
        """For each of these records an index into the values, in which no row of `source` is repeated."""
        places, wanted = self._places(rows), np.zeros(self.source.height, bool)
        wanted[places] = True
        indices, chosen = np.empty(len(wanted), np.int64), wanted.nonzero()[0]
        indices[chosen] = np.arange(len(chosen))
        return indices[places], self.source[name].filter(pl.Series(wanted))

    def latest(self, rows: Array, setting: Hashable, compute: Callable[[], Converted]) -> Converted:
        """What follows from these records and a setting alone, computed again only if they differ from last time's."""
        key, (held, result) = (self.numbers("position", 0, rows).tobytes(), setting), self._latest[0]
        if held != key:
            result = compute()
            self._latest[0] = key, result
        return result

    def _places(self, rows: Array) -> Array:
        return rows if self._order is None else self._order[rows]

    def _arranged(self, values: Array, rows: Array | None = None) -> Array:
        places = self._order if rows is None else self._places(rows)
        return values if places is None else values.take(places)

    def _once(self, key: Hashable, convert: Callable[[], Converted]) -> Converted:
        if key not in self._converted:
            self._converted[key] = convert()
        return self._converted[key]


@cache
def _places_among(choices: tuple[str, ...]) -> dict[str | None, int]:
    return {None: 0} | {choice: place for place, choice in enumerate(choices)}


def _numbered(rows: Array) -> Array:
    return rows.nonzero()[0] if rows.dtype == bool else rows


def _at(cells: pl.Series, places: Array) -> pl.Series:
    if len(cells) and (len(places) == 1 or cells.null_count() == len(cells)):
        return cells.new_from_index(int(places[0]) if len(places) else 0, len(places))
    return cells[places]


def _numbers(cells: pl.Series, missing: float) -> Array:
    dtype = cells.dtype
    values = (cells.cast(pl.Int64) if dtype in (pl.Datetime, pl.Boolean) else cells).to_numpy()
    if not cells.null_count() or missing != missing:
        return values
    # Nulls come as NaN among floats, which hold any stored integer or time exactly.
    values = np.where(values != values, missing, values)
    return values if dtype.is_float() else values.astype(np.int64)
