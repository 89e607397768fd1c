"""How `connect` and the server exchange values without losing their types.

A message is the length of a JSON header, the header, and the binary parts that it refers to. Frames go as Arrow.
"""

import json
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

from ...engine import NotFound, OstensiveError
from ...engine.intake.batch import JsonLines, Records, Table, Unreadable
from ...engine.intake.rows import Rejection
from ...engine.results import Result, Summary

CALL_PATH = "/api/v1/call"
MEDIA_TYPE = "application/vnd.ostensive.v1"
MAX_MESSAGE = 2**30

_LENGTH = struct.Struct(">I")
_CLASSES = {kind.__name__: kind for kind in (JsonLines, Records, Table, Unreadable, Rejection)}
_REBUILT: dict[str, Callable[[Any], Any]] = {
    "list": list,
    "tuple": tuple,
    "range": lambda bounds: range(*bounds),
    "dict": dict,
    "Result": Result,
    "datetime": lambda text: datetime.fromisoformat(*text),
    "date": lambda text: date.fromisoformat(*text),
    "NotFound": lambda message: NotFound(*message),
    "OstensiveError": lambda message: OstensiveError(*message),
}


def encode(value: Any) -> list[bytes]:
    parts: list[bytes] = []
    header = json.dumps([_tagged(value, parts), [len(part) for part in parts]]).encode()
    return [_LENGTH.pack(len(header)) + header, *parts]


def _tagged(value: Any, parts: list[bytes]) -> Any:
    """A scalar as itself, and anything else as a list that starts with its kind."""

    def tagged(kind: str, *items: Any) -> list[Any]:
        return [kind, *(_tagged(item, parts) for item in items)]

    match value:
        case None | str() | int() | float():
            return value
        case bytes():
            parts.append(value)
            return ["bytes", len(parts) - 1]
        case pl.DataFrame():
            return tagged("frame", value.write_ipc_stream(None).getvalue())
        case pl.Series():
            return tagged("series", value.to_frame())
        case np.ndarray():
            return _tagged(pl.Series(value), parts)
        case np.generic():
            return _tagged(value.item(), parts)
        case Summary():
            return tagged("Summary", dict(value), vars(value))
        case Mapping():
            return tagged("Result" if isinstance(value, Result) else "dict", *value.items())
        case list() | tuple():
            return tagged("list" if isinstance(value, list) else "tuple", *value)
        case range():
            return tagged("range", value.start, value.stop, value.step)
        case date():
            return tagged("datetime" if isinstance(value, datetime) else "date", value.isoformat())
        case OstensiveError():
            return tagged("NotFound" if isinstance(value, NotFound) else "OstensiveError", str(value))
    if (kind := type(value).__name__) in _CLASSES:
        return tagged(kind, *(getattr(value, field.name) for field in fields(value)))
    raise OstensiveError(f"A {kind} cannot be sent to or from the server. Use text, numbers, lists or Polars frames.")


def _rebuilt(tagged: Any, parts: list[bytes]) -> Any:
    if not isinstance(tagged, list):
        return tagged
    kind, items = tagged[0], [_rebuilt(item, parts) for item in tagged[1:]]
    match kind:
        case "bytes":
            return parts[items[0]]
        case "frame":
            return pl.read_ipc_stream(bytes(items[0]))
        case "series":
            return items[0].to_series()
        case "Summary":
            summary = Summary()
            summary.update(items[0])
            vars(summary).update(items[1])
            return summary
    return _CLASSES[kind](*items) if kind in _CLASSES else _REBUILT[kind](items)


def messages(chunks: Iterator[bytes], limit: float = MAX_MESSAGE) -> Iterator[Any]:
    """The values in a stream, however it is cut into chunks."""
    rest = memoryview(b"")

    def read(size: int) -> bytes:
        nonlocal rest
        if size > limit:
            raise OstensiveError(f"One batch or argument may hold {MAX_MESSAGE >> 20:,} MiB. Send it in parts.")
        pieces = []
        while len(rest) < size:
            pieces.append(rest)
            size -= len(rest)
            if (chunk := next(chunks, None)) is None:
                raise EOFError
            rest = memoryview(chunk)
        pieces.append(rest[:size])
        rest = rest[size:]
        return b"".join(pieces)

    while True:
        if not rest and not (rest := memoryview(next(filter(None, chunks), b""))):
            return
        try:
            tagged, sizes = json.loads(read(*_LENGTH.unpack(read(_LENGTH.size))))
            value = _rebuilt(tagged, [read(size) for size in sizes])
        except (EOFError, ValueError, TypeError, LookupError, RecursionError, pl.exceptions.PolarsError) as error:
            raise OstensiveError("The message was cut short, or is not from this release of Ostensive.") from error
        yield value
