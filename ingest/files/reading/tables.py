"""Any file of rows as frames of bounded size."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json

from ....engine.intake.batch import Unreadable
from .objects import objects
from .paths import follow
from .rows import MAX_COLUMNS, Expected, Rows
from .sources import Source, UnknownLayout

OBJECTS_AT_ONCE = 20_000


def read_table(source: Source, expected: Expected | None = None, columns: list[str] | None = None) -> Iterator[Rows]:
    """`expected` helps to find the header. `columns` names the columns of a table that has none.

    The parts of a JSON file have a text column for each key that they use.
    """
    if source.kind in ("csv", "tsv"):
        from .delimited import read_delimited

        return read_delimited(source, expected, columns)
    if source.kind == "spreadsheet":
        from .sheets import read_sheet

        return read_sheet(source, expected, columns)
    if source.kind == "parquet":
        from .parquet import read_parquet

        return read_parquet(source)
    if source.kind in ("json", "jsonl"):
        return object_rows(source, objects(source))
    raise UnknownLayout(f"{source.name}: is not a table (CSV, TSV, a spreadsheet, JSON, JSON Lines or Parquet).")


def as_text(value: Any) -> str | None:
    """A JSON value as a cell."""
    if value is None or value != value:
        return None
    if isinstance(value, str):
        return (value if value.isascii() else value.encode(errors="replace").decode()) or None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, timedelta):
        return as_text(value.total_seconds())
    try:
        return to_json(value).decode() if isinstance(value, dict | list | int | float) else str(value)
    except ValueError:  # Half of a surrogate pair, or nesting past what can be written.
        return None


def not_an_object(value: Any) -> Unreadable:
    return value if isinstance(value, Unreadable) else Unreadable(as_text(value) or "null", "should be a JSON object")


def object_rows(source: Source, values: Iterator[tuple[int, Any]], paths: list[str] | None = None) -> Iterator[Rows]:
    """JSON objects as text columns: those at `paths`, or else one for each key."""
    while part := list(islice(values, OBJECTS_AT_ONCE)):
        found = [value for _, value in part if isinstance(value, dict)]
        keys = dict.fromkeys(key for value in found for key in value) if paths is None else paths
        if len(keys) > MAX_COLUMNS:
            raise source.error(f"has more than the limit of {MAX_COLUMNS:,} different keys.", part[0][0])
        take = {key: follow if "." in key else dict.get for key in keys}
        frame = pl.DataFrame(
            {key: [as_text(take[key](row, key)) for row in found] for key in keys}, dict.fromkeys(keys, pl.String)
        )
        lines = np.array([line for line, value in part if isinstance(value, dict)][: frame.height], np.int64)
        yield Rows(frame, lines, [(line, not_an_object(value)) for line, value in part if not isinstance(value, dict)])
