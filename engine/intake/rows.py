"""Judging records one at a time with Pydantic, and the frame that valid records become."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from typing import Any

import polars as pl
from pydantic_core import from_json, to_json

from ...schemas import InvalidRecord, Record, parse_record
from ...schemas.columns import columns
from ...schemas.times import EPOCH
from ...schemas.values import Kind
from .batch import Unreadable

DTYPES: dict[Kind, Any] = {
    Kind.TEXT: pl.String,
    Kind.CHOICE: pl.String,
    Kind.INTEGER: pl.Int64,
    Kind.NUMBER: pl.Float64,
    Kind.FLAG: pl.Boolean,
    Kind.TIME: pl.Datetime("us"),
    Kind.LIST: pl.List(pl.String),
    Kind.OBJECT: pl.String,
}
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class Rejection:
    origin: str
    line: int
    field: str | None
    reason: str
    record: str

    def __str__(self) -> str:
        return f"{self.origin}, line {self.line}: {f'{self.field}: ' if self.field else ''}{self.reason}"


@dataclass(frozen=True)
class Validated:
    frame: pl.DataFrame
    """The valid records in order, with their `line`. Columns with no value are left out, and a false flag is null."""
    rejections: list[Rejection]
    origin: str


@dataclass(frozen=True)
class RawJson:
    """One record as it was sent."""

    data: bytes


def judge(items: Iterable[tuple[int, object]], origin: str, zone: tzinfo) -> Validated:
    """Validate each (line, item)."""
    lines: list[int] = []
    records: list[Record] = []
    rejections: list[Rejection] = []
    for line, item in items:
        try:
            if isinstance(item, Unreadable):
                raise InvalidRecord(item.field, item.reason)
            records.append(parse_record(_decoded(item.data) if isinstance(item, RawJson) else item, zone))
            lines.append(line)
        except InvalidRecord as error:
            rejections.append(Rejection(origin, line, error.field, _storable(error.reason), as_sent(item)))
    return Validated(frame_of(records, lines), rejections, origin)


def _decoded(data: bytes) -> object:
    try:
        return from_json(data.rstrip(b"\r\n"))
    except ValueError as error:
        try:
            data.decode()
        except UnicodeDecodeError as undecodable:
            raise InvalidRecord(None, f"is not UTF-8 (at byte {undecodable.start + 1})") from None
        raise InvalidRecord(None, f"is not valid JSON: {str(error).replace('at line 1 ', 'at ')}") from None


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def as_sent(item: object) -> str:
    """A rejected item as text that can be mended and sent again."""
    if isinstance(item, RawJson):
        return item.data.decode(errors="backslashreplace").strip()
    if isinstance(item, Unreadable):
        return _storable(item.raw)
    try:
        return _storable(json.dumps(item, ensure_ascii=False, default=str))
    except (TypeError, ValueError, RecursionError):
        return f"<a {type(item).__name__} that cannot be written as JSON>"


def narrowed(frame: pl.DataFrame, *unwanted: str) -> pl.DataFrame:
    """Without these columns, and those that have no value."""
    kept = (cells for cells in frame.get_columns() if cells.null_count() < frame.height)
    return pl.DataFrame([cells for cells in kept if cells.name not in unwanted])


def frame_of(records: list[Record], lines: list[int]) -> pl.DataFrame:
    values: dict[str, list[Any]] = {"type": [None] * len(records)}
    for row, record in enumerate(records):
        for name, value in record.__dict__.items():
            if value is not None and value is not False:
                if name not in values:
                    values[name] = [None] * len(records)
                values[name][row] = value
    kinds = columns()
    series = [_column(name, kinds[name], cells) for name, cells in values.items()]
    return pl.DataFrame([*series, pl.Series("line", lines, pl.Int64)])


def _column(name: str, kind: Kind, cells: list[Any]) -> pl.Series:
    # Polars converts Python's lists and datetimes many times more slowly than text and integers.
    if kind is Kind.TIME:
        microseconds = [None if cell is None else (cell - EPOCH) // _MICROSECOND for cell in cells]
        return pl.Series(name, microseconds, pl.Int64).cast(DTYPES[kind])
    if kind is Kind.LIST:
        texts = [None if cell is None else to_json(cell).decode() for cell in cells]
        return pl.Series(name, texts, pl.String).str.json_decode(DTYPES[kind])
    return pl.Series(name, cells, DTYPES[kind])
