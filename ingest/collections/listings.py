"""Small files with one item to a line or row, which are read whole, and refused whole if a line is wrong."""

import re
from collections.abc import Callable
from typing import Any

import polars as pl

from ...engine.errors import OstensiveError
from ..files.reading.lines import blocks, decoded
from ..files.reading.opening import open_sources
from ..files.reading.rows import HEADER_ROWS
from ..files.reading.sources import Settings, Source
from ..files.reading.tables import read_table
from .columns import first_named, named

Columns = dict[str, tuple[str, ...]]
"""The columns wanted, each with the names that it may have."""


def read_listing(file: Any, encoding: str | None, what: str, reader: Callable[[Source], pl.DataFrame]) -> pl.DataFrame:
    if isinstance(file, pl.DataFrame):
        return file
    frames = [reader(source) for source in open_sources(file, Settings(encoding=encoding)) if source.head.strip()]
    if not sum(frame.height for frame in frames):
        raise OstensiveError(f"{getattr(file, 'name', file)}: holds no {what}.")
    return pl.concat(frames).drop("line")


def lines_of(source: Source) -> pl.DataFrame:
    """`line` and `text`, without blank lines and comments."""
    parts = [
        pl.DataFrame({"text": decoded(source, data, line).split("\n")}).with_row_index("line", line)
        for line, data in blocks(source)
    ]
    lines = pl.concat(parts).with_columns(
        pl.col("line").cast(pl.Int64), pl.col("text").str.strip_chars("\ufeff \t\r\xa0\x1a")
    )
    return lines.filter(pl.col("text").str.contains("^[^#]"))


def is_table(source: Source, columns: Columns) -> bool:
    if source.kind not in ("csv", "tsv"):
        return True
    # Only a file that calls itself a table may have a title above its header.
    depth = HEADER_ROWS if source.file_name.lower().endswith((".csv", ".tsv")) else 1
    rows = (re.split(r"[,;\t|]", row, maxsplit=100) for row in source.head.lstrip().splitlines()[:depth])
    return any(sum(bool(named(cells, names)) for names in columns.values()) > 1 for cells in rows)


def table_of(source: Source, columns: Columns, optional: tuple[str, ...] = ()) -> pl.DataFrame:
    parts = [pl.DataFrame(schema={"line": pl.Int64, **dict.fromkeys(columns, pl.String)})]
    for rows in read_table(source, lambda name: any(named([name], names) for names in columns.values())):
        if rows.unreadable:
            raise source.error(f"{rows.unreadable[0][1].reason}.", rows.unreadable[0][0])
        part, left = pl.DataFrame({"line": rows.lines}), list(rows.frame.columns)
        for name, usual in columns.items():
            if column := first_named(left, usual):
                left.remove(column)
                part = part.with_columns(rows.frame[column].cast(pl.String, strict=False).str.strip_chars().alias(name))
            elif name in optional:
                part = part.with_columns(pl.lit(None, pl.String).alias(name))
            else:
                raise source.error(
                    f"needs a column named {' or '.join(usual)}. It has: {', '.join(rows.frame.columns[:30])}."
                )
        parts.append(part)
    return pl.concat(parts)


def complete(source: Source, frame: pl.DataFrame, texts: tuple[str, ...], number: str | None = None) -> pl.DataFrame:
    for name in texts:
        if (empty := frame.filter(pl.col(name).fill_null("") == "")).height:
            raise source.error(f"the {name} is missing.", empty["line"][0])
    if number is None:
        return frame
    values = frame[number].str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if (bad := frame.filter(~values.is_finite().fill_null(False))).height:
        raise source.error(f"the {number} should be a number, not {(bad[number][0] or '')[:50]!r}.", bad["line"][0])
    return frame.with_columns(values)


def cells_of(source: Source, layouts: dict[int, dict[str, int]], expected: str) -> tuple[pl.DataFrame, pl.Series]:
    """Lines of cells, whose number says which layout they have. Also returns the cells."""
    lines = lines_of(source)
    cells = _split(lines["text"])
    widths = cells.list.len()
    width = widths[0] if lines.height else max(layouts)
    if (odd := lines.filter((widths != width) | (width not in layouts))).height:
        raise source.error(f"expected {expected} on every line, but found {odd['text'][0][:80]!r}.", odd["line"][0])
    return lines.select("line", **{name: cells.list.get(place) for name, place in layouts[width].items()}), cells


def _split(lines: pl.Series) -> pl.Series:
    """At white space, as in TREC's files, unless tabs, commas or semicolons set apart ids that have spaces."""
    spaced = len(lines) and re.search(r"\s", re.sub(r"\s*[,;]\s*", ",", lines[0]))
    if not lines.str.contains(r"^\S+\s+Q?0\s+\S+\s+\S").all():
        for mark in "\t;,":
            if lines.str.contains(rf"^([^{mark}]+{mark}){{2,}} *[^\s{mark}]+$").all():
                return lines.str.split(mark).list.eval(pl.element().str.strip_chars(' "'))
    return lines.str.extract_all(r"\S+" if spaced else r'[^,;"\s]+')
