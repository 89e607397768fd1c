"""A Parquet file as frames of bounded size, although it holds a repeated value only once."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet

from .lines import BLOCK_BYTES
from .rows import Rows
from .sources import Source

ROWS_AT_ONCE = 100_000
MAX_EXPANSION = 2_000
"""A column of one value takes almost no room, so real files shrink far more than text in a zip does."""
FREE_BYTES = 200_000_000
"""This much may be unpacked at any ratio."""
_BYTES_AT_ONCE = 32_000_000
_BYTES_A_VALUE = 4
_EXPANDS = (
    f"unpacks to more than {MAX_EXPANSION:,} times its size, which is the limit. If you trust it, save it as CSV."
)


def read_parquet(source: Source) -> Iterator[Rows]:
    line = 1
    limit = max(FREE_BYTES, MAX_EXPANSION * source.stream.seek(0, 2))
    try:
        file = pyarrow.parquet.ParquetFile(source.path or source.rewound(), pre_buffer=False)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        chunks = [group.column(column) for group in groups for column in range(group.num_columns)]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        if max(size, _BYTES_A_VALUE * sum(chunk.num_values for chunk in chunks)) > limit:
            raise source.error(_EXPANDS)
        usual = min(ROWS_AT_ONCE, 1 + BLOCK_BYTES * file.metadata.num_rows // max(size, 1))
        widest = _widest(source, file.metadata)
        step = min(usual, 1 + _BYTES_AT_ONCE // widest)
        if widest * file.metadata.num_rows > limit:  # Then it is measured before any of it is stored.
            sizes = accumulate(batch.nbytes for batch in file.iter_batches(step))
            if any(unpacked > limit for unpacked in sizes):
                raise source.error(_EXPANDS)
        for batch in _gathered(file.iter_batches(step), usual):
            batch.validate(full=True)
            yield Rows(pl.DataFrame(batch), np.arange(line, line + batch.num_rows))
            line += batch.num_rows
    except (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise source.error(f"cannot be read as Parquet ({str(error).strip()[:200]}).") from None


def _gathered(batches: Iterator[Any], rows: int) -> Iterator[Any]:
    """One long text makes for small steps through the whole file, which must not become as many small commits."""
    held, height, size = [], 0, 0
    for batch in batches:
        held.append(batch)
        height, size = height + batch.num_rows, size + batch.nbytes
        if height >= rows or size >= BLOCK_BYTES:
            yield pa.Table.from_batches(held)
            held, height, size = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)


def _widest(source: Source, metadata: Any) -> int:
    """The bytes in a row whose every value is the longest of its column's dictionary."""
    widest = 1
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        chunks = [group.column(column) for column in range(group.num_columns)]
        texts = {
            chunk.path_in_schema: chunk.num_values // max(group.num_rows, 1)
            for chunk in chunks
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
        }
        if not (texts and group.num_rows):
            continue
        file = pyarrow.parquet.ParquetFile(
            source.path or source.rewound(), metadata=metadata, pre_buffer=False, read_dictionary=list(texts)
        )
        # One row brings its whole dictionary along.
        firsts = {path: next(file.iter_batches(1, [number], [path]), None) for path in texts}
        width = sum(texts[path] * _longest(cells) for path, first in firsts.items() for cells in first or ())
        if width > FREE_BYTES:
            raise source.error(_EXPANDS)
        widest = max(widest, width)
    return widest


def _longest(cells: Any) -> int:
    if isinstance(cells, pa.DictionaryArray):
        return max(pl.Series(cells.dictionary).cast(pl.Binary).bin.size().top_k(1).drop_nulls(), default=0)
    if isinstance(cells, pa.StructArray):
        return sum(map(_longest, cells.flatten()))
    return _longest(cells.values) if hasattr(cells, "values") else 0
