"""CSV and TSV as text columns.

A regular expression cuts a block into rows and tells whether all are well formed. If so, Arrow splits them. Otherwise
they are split one by one, so that a stray quote or a ragged row affects no other row.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from ....engine.arrays import Array
from ....engine.intake.batch import Unreadable
from .lines import MAX_RECORD, blocks, decoded, too_long
from .rows import (
    HEADER_ROWS,
    MAX_CELLS,
    MAX_COLUMNS,
    Expected,
    Rows,
    column_names,
    commonest,
    find_header,
    without_filler,
)
from .sources import Source

DELIMITERS = ",\t;|"
_OPENED = r'"[^"]*(?:""[^"]*)*'


class _Grammar:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        mark = rf"\x{ord(delimiter):02x}"
        pad = "" if delimiter == " " else " *"
        unquoted = rf'{pad}(?:[^" {mark}\r\n][^{mark}\r\n]*)?'
        strict, padded = rf'(?:{_OPENED}"|{unquoted})', rf'(?:{pad}{_OPENED}"{pad}|{unquoted})'
        self.well_formed = rf"\A{strict}(?:{mark}{strict})*\r?\n\z"
        self.row = rf"{padded}(?:{mark}{padded})*\r*\n|[^\n]*\n"
        self.unfinished = rf"(?:{padded}{mark})*{pad}{_OPENED}\z"
        self._cell = re.compile(rf'{pad}"((?:[^"]++|"")*+)"{pad}{mark}|([^{mark}]*+){mark}')

    def cells(self, row: str) -> list[str]:
        row = row.rstrip("\r\n")
        if '"' not in row:
            return row.split(self.delimiter, 2 * MAX_COLUMNS)
        return [quoted.replace('""', '"') or plain for quoted, plain in self._cell.findall(row + self.delimiter)]

    def rows(self, text: str, final: bool) -> tuple[pl.Series, str]:
        """The rows of `text`, and the start of one whose quoted cell goes on in the next block."""
        rows = pl.Series([text]).str.extract_all(self.row if final else f"{self.unfinished}|{self.row}").explode()
        if not final and rows.tail(1).str.contains(rf"\A{self.unfinished}").item():
            return rows.head(-1), rows[-1]
        return rows, ""


_grammar = cache(_Grammar)


def _layout(source: Source, text: str, expected: Expected | None) -> tuple[_Grammar, list[str], list[str]]:
    """The delimiter that makes the best table of `text`, the rows down to the header, and the header's cells."""
    declared = re.match(r'"?sep=([ -~\t])"?\r?\n', text)
    delimiters = source.settings.delimiter or (declared and declared[1]) or DELIMITERS
    candidates = []
    for grammar in map(_grammar, "\t" if source.kind == "tsv" else delimiters):
        rows = grammar.rows(text, True)[0].head(HEADER_ROWS).to_list()
        table = [[] if row.startswith(("# ", "sep=")) else grammar.cells(row) for row in rows]
        header, known = find_header(table, expected)
        width = len(table[header])
        even = width > 1 and width == commonest([len(cells) for cells in table[header:] if any(cells)])
        candidates.append(((known, even, width), grammar, rows[: header + 1], table[header]))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def read_delimited(source: Source, expected: Expected | None, columns: list[str] | None = None) -> Iterator[Rows]:
    """`columns` names the columns of a file that has no header."""
    pieces = blocks(source)
    line, data = next(pieces, (1, b""))
    if not data.strip():
        return
    start = data[: data.find(b"\n", min(len(data) - 1, 100_000)) + 1]
    grammar, above, header = _layout(source, decoded(source, start, line), expected)
    if columns:
        above, header = [], columns
    skipped = "".join(above).encode()
    line, data = line + skipped.count(b"\n"), data[len(skipped) :]
    names = column_names(source, header, line - 1, expected)
    padded = len(header) > 1 and all(cell != cell.strip() for cell in header[1:] if cell) and any(header[1:])
    while True:
        following = next(pieces, None)
        rest = b""
        if data:
            parts, rest = _split(source, grammar, data, line, names, following is None)
            for frame, lines, unreadable in parts:
                if padded:
                    frame = frame.select(pl.all().str.strip_chars().replace("", None))
                yield Rows(*without_filler(frame, lines, header), unreadable, grammar.delimiter)
        elif following is None:
            yield Rows(pl.DataFrame(schema=dict.fromkeys(names, pl.String)), np.empty(0, np.int64))
        if following is None:
            return
        line, data = following[0] - rest.count(b"\n"), rest + following[1]
        if len(rest) > MAX_RECORD:
            raise too_long(source, "the row, which may have a quote that is never closed,", line)


_Part = tuple[pl.DataFrame, Array, list[tuple[int, Unreadable]]]


def _split(
    source: Source, grammar: _Grammar, data: bytes, line: int, names: list[str], final: bool
) -> tuple[Iterator[_Part], bytes]:
    if b'"' not in data:
        frame = _by_arrow(data, grammar.delimiter, names, data.count(b"\n"))
        if frame is not None:
            return iter([(frame, np.arange(line, line + frame.height), [])]), b""
    rows, unfinished = grammar.rows(decoded(source, data, line), final)
    rest = unfinished.encode()
    heights = rows.str.count_matches("\n", literal=True).to_numpy().astype(np.int64)
    lines = line + np.cumsum(heights) - heights
    if len(rows) and rows.str.contains(grammar.well_formed).all():
        frame = _by_arrow(data[: len(data) - len(rest)], grammar.delimiter, names, len(rows))
        if frame is not None:
            return iter([(frame, lines, [])]), rest
    step = MAX_CELLS // len(names)
    starts = range(0, len(rows), step)
    return (_one_by_one(grammar, rows[at : at + step].to_list(), lines[at : at + step], names) for at in starts), rest


def _by_arrow(data: bytes, delimiter: str, names: list[str], height: int) -> pl.DataFrame | None:
    if height * len(names) > len(data):  # Mostly empty lines, which Arrow would fill out with cells.
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    return pl.DataFrame(table) if table.num_rows == height else None


def _one_by_one(grammar: _Grammar, rows: list[str], lines: Array, names: list[str]) -> _Part:
    width, table, kept, unreadable = len(names), [], [], []
    for line, row in zip(lines.tolist(), rows, strict=True):
        if row.isspace() or (row.startswith("# ") and row.count(grammar.delimiter) < width - 1):
            continue
        cells = grammar.cells(row)
        if len(cells) > width and "".join(cells[width:]).strip():
            reason = f"has {len(cells)} cells, but the header has {width} (put quotes around a cell that holds "
            unreadable.append((line, Unreadable(row.rstrip("\r\n"), f"{reason}{grammar.delimiter!r})")))
        elif len(cells) < width and row.count('"') % 2:
            unreadable.append((line, Unreadable(row.rstrip("\r\n"), "has a quote that is not closed")))
        else:
            table.append(cells[:width] + [""] * (width - len(cells)))
            kept.append(line)
    frame = pl.DataFrame(table, dict.fromkeys(names, pl.String), orient="row").select(pl.all().replace("", None))
    return frame, np.array(kept, np.int64), unreadable
