"""Our own records, as JSON Lines, JSON, CSV, TSV, a spreadsheet or Parquet."""

from collections.abc import Iterator

from ...engine.intake.batch import Batch, JsonLines, Table
from ...schemas.columns import field_named
from . import Format
from .reading.objects import json_lines
from .reading.sources import KINDS, Source
from .reading.tables import read_table


def recognises(source: Source) -> bool:
    return source.kind in KINDS


def read(source: Source) -> Iterator[Batch]:
    if source.kind in ("json", "jsonl"):
        yield from (JsonLines(data, source.name, line) for line, data in json_lines(source))
        return
    for rows in read_table(source, field_named):
        yield Table(rows.frame, source.name, rows.lines)
        yield from rows.rejected(source)


FORMAT = Format("records", recognises, read, foreign=False)
