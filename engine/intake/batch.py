"""Records on their way in, in whichever shape is cheapest for the sender. All three shapes are judged alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class JsonLines:
    """Whole lines of UTF-8 JSON, one record to a line. Blank lines are skipped."""

    data: bytes
    origin: str
    first_line: int = 1


@dataclass(frozen=True)
class Table:
    """One record to a row, with text or typed columns. Null and the empty string are absent values."""

    frame: pl.DataFrame
    origin: str
    lines: Sequence[int] | pl.Series | None = None
    """The line of each row in its origin; by default 1, 2, 3 and so on."""


@dataclass(frozen=True)
class Records:
    """Python objects: dicts, models from `schemas`, or `Unreadable`."""

    items: Sequence[object]
    origin: str
    lines: Sequence[int] | None = None


@dataclass(frozen=True)
class Unreadable:
    """Input that could not be made into a record. It goes to the rejected records as it is."""

    raw: str
    reason: str
    field: str | None = None


Batch = JsonLines | Table | Records
