"""A sheet of an Excel or OpenDocument workbook as text columns."""

import re
import zipfile
from collections.abc import Iterator

import fastexcel
import numpy as np
import polars as pl

from ....engine.errors import unknown
from ....engine.notes import note
from .packing import checked_archive, unpacking
from .rows import HEADER_ROWS, Expected, Rows, column_names, find_header, without_filler, without_totals
from .sources import Source, UnknownLayout

ROWS_AT_ONCE = 100_000
MAX_SHEET_CELLS = 30_000_000
MAX_SHEET_BYTES = 500_000_000
"""A workbook holds a repeated text once, and reading it writes each one out."""


def read_sheet(source: Source, expected: Expected | None, columns: list[str] | None = None) -> Iterator[Rows]:
    """The sheet that the settings name, or else the first whose header has the most expected names."""
    sheets = _sheets(source)
    headers = {name: find_header(sheet.head(HEADER_ROWS).rows(), expected) for name, sheet in sheets.items()}
    if not headers:
        return
    name = max(headers, key=lambda name: headers[name][1])
    if others := [other for other in headers if other != name]:
        note(f"{source.name}: read the sheet {name!r}, and not {', '.join(map(repr, others))}. --sheet picks another.")
    sheet, top = sheets[name], -1 if columns else headers[name][0]
    header = [*columns, *[None] * sheet.width][: sheet.width] if columns else sheet.row(top)
    sheet.columns = column_names(source, header, top + 1, expected)
    for start in range(top + 1, max(sheet.height, top + 2), ROWS_AT_ONCE):
        frame = sheet.slice(start, ROWS_AT_ONCE).select(pl.all().replace("", None))
        yield without_totals(Rows(*without_filler(frame, np.arange(frame.height) + start + 1, header)))


def _sheets(source: Source) -> dict[str, pl.DataFrame]:
    if source.first_bytes.startswith(b"PK"):
        _check_extent(source, checked_archive(source.name, source.stream, source.stream.seek(0, 2)))
    try:
        workbook = fastexcel.read_excel(source.rewound().read())
        wanted = source.settings.sheet
        if wanted is not None and wanted not in workbook.sheet_names:
            raise unknown("sheet", wanted, workbook.sheet_names)
        sheets = {
            name: workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([wanted] if wanted else workbook.sheet_names)
        }
    except fastexcel.FastExcelError as error:
        raise UnknownLayout(f"{source.name}: cannot be read as a spreadsheet ({str(error).splitlines()[0]}).") from None
    return {name: sheet for name, sheet in sheets.items() if sheet.height}


def _check_extent(source: Source, archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full grid, so one value in a far corner would take all the memory there is."""
    names = archive.namelist()
    if "content.xml" not in names and not any(name.lower().startswith("xl/") for name in names):
        raise UnknownLayout(f"{source.name}: is an archive inside another, or not a spreadsheet. Unpack it first.")

    def texts(pattern: str) -> Iterator[pl.Series]:
        for name in filter(re.compile(pattern).fullmatch, names):
            with unpacking(source.name):
                yield pl.Series([archive.read(name).decode(errors="replace")])

    for text in texts(r"(?i)content\.xml"):
        _check_size(source, *_open_document_size(text))
    shared = next(texts(r"(?i)xl/sharedStrings\.xml"), pl.Series([""]))
    lengths = shared.str.extract_all(r"(?s)<(?:\w+:)?si(?:\s*/>|[\s>].*?</(?:\w+:)?si>)").explode().str.len_bytes()
    for text in texts(r"(?i)xl/worksheets/[^/]+\.xml"):
        uses = text.str.extract_all(r"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>[0-9]{1,9}""").explode()
        used = uses.str.extract(r"([0-9]+)$").cast(pl.Int64)
        size = int(lengths.gather(used.filter(used < len(lengths))).cast(pl.Int64).sum())
        filled = text.str.extract_all(r"""\sr=["'][A-Z]{1,3}[0-9]{1,9}["'](?:[^<>]*[^<>/])?>""").explode().drop_nulls()
        letters, rows = filled.str.extract_groups(r"([A-Z]+)([0-9]+)").struct.unnest().get_columns()
        width = max(
            (sum((ord(c) - 64) * 26**at for at, c in enumerate(each[::-1])) for each in letters.unique()), default=0
        )
        _check_size(source, width * max(rows.cast(pl.Int64).top_k(1), default=0), size)


def _open_document_size(text: pl.Series) -> tuple[int, int]:
    """The cells that the largest sheet spans, and the bytes in all filled cells, with their repeats written out."""
    tags = text.str.extract_all(r"(?s)<table:(?:table|table-row|(?:covered-)?table-cell)[\s/>](?:[^<]|<[^t]|<te)*")
    cells = size = width = height = row = column = rows = 0
    parts = tags.explode().drop_nulls()
    repeats = parts.str.extract(r"""^[^>]*number-(?:rows|columns)-repeated\s*=\s*["']([0-9]{1,18})""").cast(pl.Int64)
    kinds, filled = parts.str.extract(r"^<table:([a-z-]+)"), parts.str.contains(r"^[^>]*office:[a-z-]*value")
    for kind, count, is_filled, length in zip(kinds, repeats.fill_null(1), filled, parts.str.len_bytes(), strict=True):
        if kind == "table":
            width = height = row = 0
        elif kind == "table-row":
            row, rows, column = row + count, count, 0
        else:
            column += count
            if is_filled:
                width, height, size = max(width, column), row, size + length * count * rows
                cells = max(cells, width * height)
    return cells, size


def _check_size(source: Source, cells: int, size: int) -> None:
    if cells > MAX_SHEET_CELLS:
        raise source.error(f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells. Save it as CSV.")
    if size > MAX_SHEET_BYTES:
        raise source.error(f"its cells hold more than the limit of {MAX_SHEET_BYTES // 1_000_000} MB. Save it as CSV.")
