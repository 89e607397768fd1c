"""Making batches of whatever a caller hands to `append`."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, tzinfo
from itertools import chain, islice
from os import PathLike
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from ...schemas import Record
from ..errors import OstensiveError, unknown
from .batch import Batch, Records, Table

ROWS_AT_ONCE = 100_000
_ORIGIN = "append"


def batches_of(records: Any) -> Iterator[Batch]:
    if isinstance(records, pl.DataFrame):
        for start in range(0, records.height, ROWS_AT_ONCE):
            part = records.slice(start, ROWS_AT_ONCE)
            yield Table(part, _ORIGIN, range(start + 1, start + 1 + part.height))
        return
    if isinstance(records, Batch | Mapping | Record):
        records = [records]
    if isinstance(records, str | bytes | PathLike) or not isinstance(records, Iterable):
        raise OstensiveError("append takes records or a Polars frame. To read a file, use import_files.")
    items = iter(records)
    first = list(islice(items, 1))
    items = chain(first, items)
    if first and isinstance(first[0], Batch):
        yield from items
        return
    line = 1
    while part := list(islice(items, ROWS_AT_ONCE)):
        yield Records(part, _ORIGIN, range(line, line + len(part)))
        line += len(part)


def zone_named(name: str | None) -> tzinfo:
    if name is None or name.upper() in ("UTC", "Z"):
        return UTC
    zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        raise unknown("time zone", name, sorted(zones.values()))
    return ZoneInfo(zones[name.lower()])
