"""Records on their way in, in whichever shape is cheapest for the sender. All three shapes are judged alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..lazy import lazy


@dataclass(frozen=True)
class JsonLines:
    """Whole lines of UTF-8 JSON, one record to a line. Blank lines are skipped."""

    data: bytes
    origin: str
    first_line: int = 1

    @lazy
    def size(self) -> int:
        """The number of lines, blank ones too."""
        if len(self.data) < 5_000:
            return self.data.count(b"\n") + 1
        return int(np.count_nonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))) + 1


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

    @property
    def size(self) -> int:
        return len(self.items)


@dataclass(frozen=True)
class Unreadable:
    """Input that could not be made into a record. It goes to the rejected records as it is."""

    raw: str
    reason: str
    field: str | None = None


Batch = JsonLines | Table | Records
