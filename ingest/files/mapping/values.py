"""Working out a mapping's values and tests for many rows at once."""

from collections.abc import Callable
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import polars as pl

from ....engine.arrays import Array
from ....schemas.columns import columns
from ....schemas.values import Kind
from ..reading.rows import Rows, trimmed
from ..reading.spellings import Spellings, where
from .cells import repeated
from .language import PLACEHOLDER, Test, Value
from .times import read_times

SESSION_FIELDS = {"session_id", "client_id", "user_id", "timestamp"}
"""Those that may decide which session a row is in."""


class Column(NamedTuple):
    values: pl.Series
    problems: pl.Series | None = None
    """Why a row has no value, where it should have one."""
    raw: pl.Series | None = None
    """What such a row has instead."""


def _folded(text: str) -> str:
    """Spreadsheets change the case of TRUE, and turn 1 into 1.0."""
    text = text.strip().casefold()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


class Values:
    """The rows of one part of a file."""

    def __init__(self, rows: Rows, spellings: Spellings, zone: tzinfo) -> None:
        self.rows, self.height = rows, len(rows.lines)
        self.sessions: Callable[[], pl.Series | None] = lambda: None
        """Each row's session, within which values are carried."""
        self._spellings, self._zone = spellings, zone
        self._known: dict[tuple[str, Kind, bool, bool], Column] = {}
        self._trimmed: dict[str, pl.Series] = {}
        self._labels: dict[str, tuple[list[str], Array]] = {}

    def cells(self, name: str) -> pl.Series:
        if name not in self._trimmed:
            self._trimmed[name] = trimmed(self.rows.frame[name])
        return self._trimmed[name]

    def _labelled(self, name: str) -> tuple[list[str], Array]:
        """A column's distinct cells, folded, and which of them each row has."""
        if name not in self._labels:
            encoded = self.rows.frame[name].fill_null("").rechunk().to_arrow().dictionary_encode()  # pyright: ignore
            self._labels[name] = (list(map(_folded, encoded.dictionary.to_pylist())), encoded.indices.to_numpy())
        return self._labels[name]

    def _among(self, name: str, texts: list[str]) -> Array:
        (labels, codes), wanted = self._labelled(name), set(map(_folded, texts))
        return np.array([label in wanted for label in labels], bool)[codes]

    def passing(self, tests: dict[str, Test]) -> Array:
        passed = np.ones(self.height, bool)
        for name, test in tests.items():
            if test.one_of is not None:
                passed &= self._among(name, test.one_of)
            if test.none_of is not None:
                passed &= ~self._among(name, test.none_of)
            if test.present is not None:
                passed &= self.cells(name).is_not_null().to_numpy() == test.present
            if test.matches is not None:
                passed &= self.cells(name).str.contains(test.matches).fill_null(False).to_numpy()
            if test.at_least is not None or test.at_most is not None:
                numbers = self._numbers(self.cells(name)).cast(pl.Float64, strict=False).to_numpy()
                passed &= numbers >= (-np.inf if test.at_least is None else test.at_least)
                passed &= numbers <= (np.inf if test.at_most is None else test.at_most)
        return passed

    def column(self, value: Value, field: str) -> Column:
        """`field` is a record's field, or else anything that holds text."""
        kind, names_session = columns().get(field, Kind.TEXT), field in SESSION_FIELDS
        key = (repr(value), kind, names_session and value.carry, field.endswith("_id"))
        if key not in self._known:
            column = self._worked_out(value, kind, names_session)
            self._known[key] = column._replace(values=self._spellings.ids(field, column.values, self.rows.lines))
        return self._known[key]

    def _worked_out(self, value: Value, kind: Kind, names_session: bool) -> Column:
        if value.gather:
            return Column(self.rows.frame[gathered(value.gather)])
        cells = self._origin(value)
        if value.pattern:
            group = min(cells.head(0).str.extract_groups(value.pattern).struct.unnest().width, 1)
            cells = cells.str.extract(value.pattern, group)
        if value.carry:
            sessions = None if names_session else self.sessions()
            filled = pl.lit(cells).forward_fill()
            if sessions is not None:
                filled = pl.first().forward_fill().over(pl.last())
            parts = [cells.alias("cells"), *([] if sessions is None else [sessions.alias("session")])]
            cells = pl.DataFrame(parts).select(filled).to_series()
        raw, problems = cells, None
        if value.map is not None:
            cells, problems = _mapped(cells, value.map, value.default)
        if value.default is not None:
            cells = where(raw.is_null(), repeated(value.default, self.height), cells)
        if kind is Kind.TIME:
            if value.unit or value.relative:
                cells = self._numbers(cells)
            elif not value.format:
                cells = self._spellings.times(cells, self.rows.lines)
            cells, unread = read_times(cells, value, self._zone)
            problems = unread if problems is None else problems if unread is None else problems.fill_null(unread)
        elif kind in (Kind.NUMBER, Kind.INTEGER) and value.value is None:
            cells = _shifted(cells if value.map else self._numbers(cells), value)
        elif value.split:
            item = pl.element().str.strip_chars()
            cells = cells.str.split(value.split).list.eval(item.filter(item != ""))
        return Column(cells, problems, raw)

    def _origin(self, value: Value) -> pl.Series:
        if value.value is not None:
            return repeated(value.value, self.height)
        if value.template:
            pieces = PLACEHOLDER.split(value.template)
            parts = [self.cells(piece) if odd % 2 else repeated(piece, self.height) for odd, piece in enumerate(pieces)]
            return pl.select(pl.concat_str(parts)).to_series()
        first, *others = map(self.cells, value.column)
        return pl.select(pl.coalesce(first, *others)).to_series() if others else first

    def _numbers(self, cells: pl.Series) -> pl.Series:
        return self._spellings.numbers([cells], self.rows.lines, self.rows.delimiter)[0]


def gathered(name: str) -> str:
    """The column that holds, for each row, the cells of `name` in the rows that follow it."""
    return f"\0{name}"


def _mapped(cells: pl.Series, table: dict[str, str], default: str | None) -> tuple[pl.Series, pl.Series | None]:
    folded = {_folded(key): text for key, text in table.items()}
    found = {cell: table.get(cell, folded.get(_folded(cell), default)) for cell in cells.drop_nulls().unique()}
    if not found:
        return cells, None
    keys = ", ".join(list(table)[:20])
    reasons = {cell: f"{cell[:60]!r} is not in the map ({keys})" for cell, text in found.items() if text is None}
    values = cells.replace_strict({cell: text or None for cell, text in found.items()}, return_dtype=pl.String)
    return values, cells.replace_strict(reasons, default=None, return_dtype=pl.String) if reasons else None


def _shifted(cells: pl.Series, value: Value) -> pl.Series:
    """What is not a number stays as it is, for validation to explain."""
    if value.counts_from is None and value.multiply is None and value.add is None:
        return cells
    shift = (value.add or 0) + (0 if value.counts_from is None else 1 - value.counts_from)
    numbers = cells.cast(pl.Float64, strict=False) * (1 if value.multiply is None else value.multiply) + shift
    return numbers.round(6).cast(pl.String).str.strip_suffix(".0").fill_null(cells)
