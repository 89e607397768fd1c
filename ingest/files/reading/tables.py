"""Any file of rows as frames of bounded size."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json

from ....engine.intake.batch import Unreadable
from .lines import BLOCK_BYTES
from .objects import objects
from .rows import MAX_COLUMNS, Expected, Rows
from .sources import Source, UnknownLayout

ROWS_AT_ONCE = 100_000
OBJECTS_AT_ONCE = 20_000


def read_table(source: Source, expected: Expected | None = None) -> Iterator[Rows]:
    """`expected` helps to find the header. The parts of a JSON file have a text column for each key that they use."""
    if source.kind in ("csv", "tsv"):
        from .delimited import read_delimited

        return read_delimited(source, expected)
    if source.kind == "spreadsheet":
        from .sheets import read_sheet

        return read_sheet(source, expected)
    if source.kind == "parquet":
        return _parquet(source)
    if source.kind in ("json", "jsonl"):
        return _json(source)
    raise UnknownLayout(f"{source.name}: is not a table (CSV, TSV, a spreadsheet, JSON, JSON Lines or Parquet).")


def _parquet(source: Source) -> Iterator[Rows]:
    import pyarrow as pa
    import pyarrow.parquet

    line = 1
    try:
        file = pyarrow.parquet.ParquetFile(source.path or source.rewound(), pre_buffer=False)
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        for batch in file.iter_batches(min(ROWS_AT_ONCE, 1 + BLOCK_BYTES * file.metadata.num_rows // max(size, 1))):
            batch.validate(full=True)
            yield Rows(pl.DataFrame(pa.table(batch)), np.arange(line, line + batch.num_rows))
            line += batch.num_rows
    except (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise source.error(f"cannot be read as Parquet ({str(error).strip()[:200]}).") from None


def as_text(value: Any) -> str | None:
    """A JSON value as a cell."""
    if value is None or value != value:
        return None
    if isinstance(value, str):
        return (value if value.isascii() else value.encode(errors="replace").decode()) or None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return to_json(value).decode()


def not_an_object(value: Any) -> Unreadable:
    return value if isinstance(value, Unreadable) else Unreadable(as_text(value) or "null", "should be a JSON object")


def _json(source: Source) -> Iterator[Rows]:
    values = objects(source)
    while part := list(islice(values, OBJECTS_AT_ONCE)):
        found = [(line, value) for line, value in part if isinstance(value, dict)]
        keys = dict.fromkeys(key for _, value in found for key in value)
        if len(keys) > MAX_COLUMNS:
            raise source.error(f"has more than the limit of {MAX_COLUMNS:,} different keys.", part[0][0])
        frame = pl.DataFrame([pl.Series(key, [as_text(row.get(key)) for _, row in found], pl.String) for key in keys])
        unreadable = [(line, not_an_object(value)) for line, value in part if not isinstance(value, dict)]
        yield Rows(frame, np.array([line for line, _ in found][: frame.height], np.int64), unreadable)
