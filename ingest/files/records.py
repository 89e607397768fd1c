"""Our own records, as JSON Lines, JSON, CSV, TSV, a spreadsheet or Parquet."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from ...engine.intake.batch import Batch, JsonLines, Records, Table
from ...schemas import InvalidRecord, parse_record
from ...schemas.columns import columns, field_named
from ...schemas.times import DAY_AND_MONTH
from ...schemas.values import Kind
from . import Format
from .reading.objects import first_objects, json_lines, objects
from .reading.rows import Rows, trimmed
from .reading.sources import KINDS, Source, UnknownLayout
from .reading.spellings import Spellings, where
from .reading.tables import OBJECTS_AT_ONCE, as_text, read_table

_PROSE = ("text", "title")
_MISSING = ["NA", "NULL", "\\N", "NaN", "nan", "<NA>"]
"""How R, databases and pandas write an empty cell."""


def recognises(source: Source) -> bool:
    if source.kind not in ("json", "jsonl"):
        return source.kind in KINDS
    sample = first_objects(source)
    return not sample or _are_ours(sample) or _are_ours(_wrapped(sample)[:200])


def _named(record: dict[str, Any]) -> dict[str | None, Any]:
    return {field_named(key): value for key, value in record.items()}


def _are_ours(sample: list[dict[str, Any]]) -> bool:
    """Faulty records of ours are to be rejected one by one, so any sign will do."""
    records = [_named(record) for record in sample]
    kinds = {str(record["type"]) for record in records if record.get("type") is not None}
    if any(map(_is_a_type, kinds)):
        return True
    few = len(sample) < 3 or len(kinds) == 1
    return few and any(len(record.keys() & {"type", "session_id", "timestamp"}) > 1 for record in sample)


def _is_a_type(name: str) -> bool:
    try:
        parse_record({"type": name})
    except InvalidRecord as error:
        return error.field != "type"
    return True


def _wrapped(sample: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The records in a file such as `{"events": [...]}`."""
    lists = [value for value in sample[0].values() if isinstance(value, list)] if len(sample) == 1 else []
    wraps = len(lists) == 1 and "type" not in _named(sample[0]) and all(isinstance(item, dict) for item in lists[0])
    return lists[0] if wraps else []


def read(source: Source) -> Iterator[Batch]:
    return _json(source) if source.kind in ("json", "jsonl") else _table(source)


def _json(source: Source) -> Iterator[Batch]:
    sample = first_objects(source)
    if (wrapped := _wrapped(sample)) and len(list(islice(objects(source), 2))) == 1:
        yield from _dated(source, enumerate(wrapped, 1))
    elif source.settings.dates or any(re.match(DAY_AND_MONTH, str(_named(each).get("timestamp"))) for each in sample):
        yield from _dated(source, objects(source))
    else:
        yield from (JsonLines(data, source.name, line) for line, data in json_lines(source))


def _dated(source: Source, values: Iterator[tuple[int, Any]]) -> Iterator[Batch]:
    spellings = Spellings(source)
    while part := list(islice(values, OBJECTS_AT_ONCE)):
        places = [
            (line, record, key)
            for line, record in part
            for key in (record if isinstance(record, dict) else ())
            if field_named(key) == "timestamp" and isinstance(record[key], str)
        ]
        cells = pl.Series([as_text(record[key]) for _, record, key in places], dtype=pl.String)
        times = spellings.times(cells, np.array([line for line, _, _ in places]))
        for (_, record, key), time in zip(places, times, strict=True):
            record[key] = time
        yield Records([record for _, record in part], source.name, [line for line, _ in part])


def _table(source: Source) -> Iterator[Batch]:
    spellings, checked = Spellings(source), False
    for rows in read_table(source, field_named):
        if not checked:
            fields = set(map(field_named, rows.frame.columns))
            if "type" not in fields:
                raise UnknownLayout(f"{source.name}: has no `type` column, so its rows are not Ostensive's records.")
            if rows.frame.height and not _are_ours(rows.frame.head(200).to_dicts()):
                raise UnknownLayout(f"{source.name}: its `type` column does not hold Ostensive's types of record.")
            checked = True
        frame = rows.frame if source.kind == "parquet" else _tidied(rows, spellings)
        yield Table(frame, source.name, pl.Series(rows.lines))
        yield from rows.rejected(source)


def _tidied(rows: Rows, spellings: Spellings) -> pl.DataFrame:
    known = [(cells, name) for cells in rows.frame if (name := field_named(cells.name))]
    known = [(cells if name in _PROSE else trimmed(cells), name) for cells, name in known]
    # NA could be someone's initials, unless the file also has it where only a number or a list can stand.
    typed = [cells for cells, name in known if columns()[name] not in (Kind.TEXT, Kind.CHOICE)]
    if marks := [mark for cells in typed for mark in cells.filter(cells.is_in(_MISSING)).unique()]:
        everywhere = [mark for mark in marks if mark.lower() != "nan"]
        known = [
            (where(~cells.is_in(everywhere if columns()[name] is Kind.TEXT else marks), cells).alias(cells.name), name)
            for cells, name in known
        ]
    known = [(spellings.ids(name, cells, rows.lines), name) for cells, name in known]
    numbers = [cells for cells, name in known if columns()[name] in (Kind.NUMBER, Kind.INTEGER)]
    real = all(name != "log_clock" for _, name in known)
    times = [spellings.times(cells, rows.lines) for cells, name in known if name == "timestamp" and real]
    frame = rows.frame.with_columns(cells for cells, _ in known)
    return frame.with_columns(*spellings.numbers(numbers, rows.lines, rows.delimiter), *times)


FORMAT = Format("records", recognises, read, foreign=False)
