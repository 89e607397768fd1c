"""CSV and TSV as text columns.

A regular expression cuts a block into rows and tells whether all are well formed. If so, Polars splits them. Otherwise
they are split one by one, so that a stray quote or a ragged row affects no other row.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
import polars as pl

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
    without_totals,
)
from .sources import Source
from .spellings import where

DELIMITERS = ",\t;|"
_LONG_ROW = "the row, which may have a quote that is never closed,"
_OPENED = r'"[^"]*(?:""[^"]*)*'


class _Grammar:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        mark = rf"\x{ord(delimiter):02x}"
        pad = "" if delimiter == " " else " *"
        # Only a row with no stray quote may span lines. So a failed match ends by the next line with an odd number of
        # quotes, and the search stays linear.
        padded = rf'(?:{pad}{_OPENED}"{pad}|[^"{mark}\r\n]*)'
        strict, on_one_line = (rf'(?:(?:"[^"{barred}]*")+|[^"{mark}\r\n]*)' for barred in ("", r"\n"))
        self.well_formed = rf"\A{strict}(?:{mark}{strict})*\r?\n\z"
        self.plain_lines = rf"\A(?:{on_one_line}(?:{mark}{on_one_line})*\r?\n)*\z"
        self.row = rf"{padded}(?:{mark}{padded})*\r*\n|[^\n]*\n"
        self.unfinished = rf"(?:{padded}{mark})*{pad}{_OPENED}\z"
        self._cell = re.compile(rf'{pad}"((?:[^"]++|"")*+)"{pad}{mark}|([^{mark}]*+){mark}')

    def cells(self, row: str) -> list[str]:
        row = row.rstrip("\r\n")
        if '"' not in row:
            return row.split(self.delimiter, 2 * MAX_COLUMNS)
        found = islice(self._cell.finditer(row + self.delimiter), 2 * MAX_COLUMNS)
        return [cell[2] if cell[1] is None else cell[1].replace('""', '"') for cell in found]

    def rows(self, text: str, final: bool) -> tuple[pl.Series, str]:
        """The rows of `text`, and the start of one whose quoted cell goes on in the next block."""
        block = pl.Series([text])
        # Cutting reserves 16 bytes for each one of text, which a giant cell would ask for again with every block.
        if not final and block.str.contains(rf"\A{self.unfinished}").item():
            return block.clear(), text
        rows = block.str.extract_all(self.row if final else f"{self.unfinished}|{self.row}").explode()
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
                rows = Rows(*without_filler(frame, lines, header), unreadable, grammar.delimiter)
                yield rows if following else without_totals(rows)
        elif following is None:
            yield Rows(pl.DataFrame(schema=dict.fromkeys(names, pl.String)), np.empty(0, np.int64))
        if following is None:
            return
        line, data = following[0] - rest.count(b"\n"), rest + following[1]
        if len(rest) > MAX_RECORD:
            raise too_long(source, _LONG_ROW, line)


_Part = tuple[pl.DataFrame, Array, list[tuple[int, Unreadable]]]


def _split(
    source: Source, grammar: _Grammar, data: bytes, line: int, names: list[str], final: bool
) -> tuple[Iterator[_Part], bytes]:
    quoted = b'"' in data
    if not quoted or pl.Series([decoded(source, data, line)]).str.contains(grammar.plain_lines).item():
        frame = _by_polars(data, grammar.delimiter, names, data.count(b"\n"), quoted)
        if frame is not None:
            return iter([(frame, np.arange(line, line + frame.height), [])]), b""
    rows, unfinished = grammar.rows(decoded(source, data, line), final)
    rest = unfinished.encode()
    if grammar.delimiter == "\t" and len(names) > 1:
        rows = _unjoined(rows, len(names))
    heights = rows.str.count_matches("\n", literal=True).to_numpy().astype(np.int64)
    lines = line + np.cumsum(heights) - heights
    if len(rows) and len(rows[0].encode()) > MAX_RECORD:  # Only the first can have begun in an earlier block.
        raise too_long(source, _LONG_ROW, line)
    if len(rows) and rows.str.contains(grammar.well_formed).all():
        frame = _by_polars(data[: len(data) - len(rest)], grammar.delimiter, names, len(rows), quoted)
        if frame is not None:
            return iter([(frame, lines, [])]), rest
    step = MAX_CELLS // len(names)
    starts = range(0, len(rows), step)
    return (_one_by_one(grammar, rows[at : at + step].to_list(), lines[at : at + step], names) for at in starts), rest


def _unjoined(rows: pl.Series, width: int) -> pl.Series:
    """Most TSV is written with no quoting, so two queries with a stray quote each would swallow the rows between.

    Lines that each have all their tabs are rows, and not the lines of one cell.
    """
    if not (rows.str.count_matches("\t", literal=True) >= 2 * (width - 1)).any():
        return rows
    lines = rows.str.extract_all(r"[^\n]*\n")
    whole = pl.element().str.count_matches("\t", literal=True) == width - 1
    joined = lines.list.eval(whole | pl.element().is_in(["\n", "\r\n"])).list.all()
    return where(joined, lines, rows.reshape((-1, 1)).arr.to_list()).explode()


def _by_polars(data: bytes, delimiter: str, names: list[str], height: int, quoted: bool) -> pl.DataFrame | None:
    """None if a row has too many cells, or the text is not UTF-8."""
    if height * len(names) > len(data):  # Mostly empty lines, which would be filled out with cells.
        return None
    if data.count(delimiter.encode()) > height * len(names) + MAX_CELLS:  # Polars would make a column for each.
        return None
    # Polars takes the width from the first row, which may be a short one.
    header = delimiter.join(f"c{number}" for number in range(len(names))).encode()
    try:
        frame = pl.read_csv(
            header + b"\n" + data, separator=delimiter, infer_schema=False, null_values="" if quoted else None
        )
    except pl.exceptions.PolarsError:
        return None
    frame.columns = names
    return frame if frame.height == height else None


def _one_by_one(grammar: _Grammar, rows: list[str], lines: Array, names: list[str]) -> _Part:
    width, table, kept, unreadable = len(names), [], [], []
    for line, row in zip(lines.tolist(), rows, strict=True):
        if row.isspace():
            continue
        cells = grammar.cells(row)
        if len(cells) > width and ("".join(cells[width:]).strip() or len(cells) >= 2 * MAX_COLUMNS):
            reason = f"has {len(cells)} cells, but the header has {width} (put quotes around a cell that holds "
            unreadable.append((line, Unreadable(row.rstrip("\r\n"), f"{reason}{grammar.delimiter!r})")))
        elif len(cells) < width and row.count('"') % 2:
            unreadable.append((line, Unreadable(row.rstrip("\r\n"), "has a quote that is not closed")))
        else:
            table.append(cells[:width] + [""] * (width - len(cells)))
            kept.append(line)
    frame = pl.DataFrame(table, dict.fromkeys(names, pl.String), orient="row").select(pl.all().replace("", None))
    return frame, np.array(kept, np.int64), unreadable
