"""A sheet of an Excel or OpenDocument workbook as text columns."""

from collections.abc import Iterator

import fastexcel
import numpy as np
import polars as pl

from ....engine.errors import unknown
from ....engine.notes import note
from .rows import HEADER_ROWS, Expected, Rows, column_names, find_header, without_filler
from .sources import Source

ROWS_AT_ONCE = 100_000


def read_sheet(source: Source, expected: Expected | None) -> Iterator[Rows]:
    """The sheet that the settings name, or else the first whose header has the most expected names."""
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
        raise source.error(f"cannot be read as a spreadsheet ({str(error).splitlines()[0]}).") from None
    headers = {
        name: find_header(sheet.head(HEADER_ROWS).rows(), expected) for name, sheet in sheets.items() if len(sheet)
    }
    if not headers:
        return
    name = max(headers, key=lambda name: headers[name][1])
    if others := [other for other in headers if other != name]:
        note(f"{source.name}: read the sheet {name!r}, and not {', '.join(map(repr, others))}. --sheet picks another.")
    sheet, top = sheets[name], headers[name][0]
    header = sheet.row(top)
    sheet.columns = column_names(source, header, top + 1, expected)
    for start in range(top + 1, max(sheet.height, top + 2), ROWS_AT_ONCE):
        frame = sheet.slice(start, ROWS_AT_ONCE).select(pl.all().replace("", None))
        yield Rows(*without_filler(frame, np.arange(frame.height) + start + 1, header))
