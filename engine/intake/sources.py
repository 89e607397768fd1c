"""Making batches of whatever a caller hands to `append`."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, tzinfo
from functools import cache
from itertools import chain, islice
from os import PathLike
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import polars as pl

from ...schemas import Record
from ..errors import OstensiveError, unknown
from .batch import Batch, JsonLines, Records, Table, Unreadable

ROWS_AT_ONCE = 100_000
_ORIGIN = "append"
# These tell JSON Lines from one broken value that is spread over several lines.
_LINE_OF_JSON = re.compile(rb"^\{.*\}[ \t\r]*$", re.MULTILINE)
_OPEN_ARRAY = re.compile(rb"\s*\[(?!.*\][ \t\r]*\n)")
_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))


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


def batch_of_message(data: bytes, origin: str) -> JsonLines | Records:
    """The body of a request or a message: an object, an array or JSON Lines. An array's items count as its lines."""
    data = data.removeprefix(BOM_UTF8).rstrip()
    if not data:
        return Records([Unreadable("", "is empty")], origin)
    if not data.lstrip().startswith(b"["):
        return _carefully(data, origin) if b"\n" in data else JsonLines(data, origin)
    import msgspec

    try:
        items = msgspec.json.decode(data, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        return _carefully(data, origin)
    return JsonLines(
        b"\n".join([bytes(item).replace(b"\n", b" ") for item in items] if b"\n" in data else items), origin
    )


def array_length(data: bytes) -> int:
    """The items of a JSON array that is not empty, counted without making them. 0 if the data is no array."""
    if not _ARRAY.match(data):
        return 0
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(bytes.maketrans(b"{}", b"[]"), _NOT_STRUCTURE), np.uint8)
    marks = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    depths = np.cumsum((marks == ord("[")).view(np.int8) - (marks == ord("]")).view(np.int8), dtype=np.int16)
    return int(np.count_nonzero((marks == ord(",")) & (depths == 1))) + 1


def _carefully(data: bytes, origin: str) -> JsonLines | Records:
    """Python's parser lets through NaN, lone surrogates and bad bytes, which then cost only their own record."""
    try:
        whole = json.loads(data.decode(errors="surrogateescape"))
        items = whole if isinstance(whole, list) else [whole]
        return JsonLines("\n".join(map(json.dumps, items)).encode(), origin)
    except (ValueError, RecursionError) as error:
        if _LINE_OF_JSON.search(data) and not _OPEN_ARRAY.match(data):
            return JsonLines(data, origin)
        reason = "is nested too deeply" if isinstance(error, RecursionError) else f"is not valid JSON: {error}"
        return Records([Unreadable(data.decode(errors="backslashreplace"), reason)], origin)


@cache
def zone_named(name: str | None) -> tzinfo:
    if name is None or name.upper() in ("UTC", "Z"):
        return UTC
    zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        raise unknown("time zone", name, sorted(zones.values()))
    return ZoneInfo(zones[name.lower()])
