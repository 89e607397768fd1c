"""Turning many lines of JSON into columns without building an object for each.

A sample of the lines gives a layout: which keys occur, and the JSON type of each. A regular expression then picks out
the lines that have exactly that layout, and only those go to the columnar parser. So no bad line can fail its
neighbours, and no value is coerced.
"""

import re
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.json
from pydantic_core import from_json

from ...schemas.columns import columns, field_named
from ...schemas.values import Kind
from ..arrays import Array
from .bulk import DOUBTED, attributes_text, check_fields
from .cells import JSON_INTEGER, JSON_NUMBER, JSON_STRING, json_list

SAMPLE = 128
ROUNDS = 4
MAX_KEYS = 100

_SHAPES: dict[str, tuple[str, Any]] = {
    "text": (JSON_STRING, pa.large_string()),
    "integer": (JSON_INTEGER, pa.int64()),
    "number": (JSON_NUMBER, pa.float64()),
    "flag": ("true|false", pa.bool_()),
    "texts": (json_list(JSON_STRING), pa.list_(pa.large_string())),
    "integers": (json_list(JSON_INTEGER), pa.list_(pa.int64())),
}
_latest: list[dict[str, str | None]] = []
"""The layout that the previous batch began with. If nearly all lines fit it, no sample is needed."""
_PLAIN_KEY = re.compile(r"[A-Za-z0-9_ .@$-]{1,64}")


def _any_value(depth: int) -> str:
    """Matches a value's extent, not its grammar: lines with such values are also parsed in full."""
    loose = r'"(?:[^"\\]|\\.)*"|[^"\[\]{}]'
    nested = rf"[\[{{](?:{loose})*[\]}}]"
    for _ in range(depth - 1):
        nested = rf"[\[{{](?:{loose}|{nested})*[\]}}]"
    return rf"{JSON_STRING}|[-+.0-9eE]+|true|false|{nested}"


class Lines:
    def __init__(self, data: bytes) -> None:
        self.data = data
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
        self.offsets = np.concatenate(([0], ends, [] if data.endswith(b"\n") else [len(data)])).astype(np.int64)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> bytes:
        return self.data[self.offsets[row] : self.offsets[row + 1]]


def check_lines(lines: Lines, zone: tzinfo) -> Iterator[tuple[pl.DataFrame, Array]]:
    """Groups of lines that are plainly valid: their typed rows, and their indices."""
    array = pa.LargeStringArray.from_buffers(len(lines), pa.py_buffer(lines.offsets), pa.py_buffer(lines.data))
    left = np.arange(len(lines))
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        left = left[[lines[row].decode(errors="ignore").encode() == lines[row] for row in left.tolist()]]
        array = _taken(array, left)
    for known in [*_latest, *[None] * ROUNDS]:
        if len(left) < SAMPLE:
            return
        layout = known or _layout(lines, left[np.random.default_rng(0).integers(len(left), size=SAMPLE)])
        if not any(layout.values()):
            return
        texts = pl.Series(array)
        fits = texts.str.contains(_pattern(layout)).to_numpy()
        if np.count_nonzero(fits) > (len(lines) - SAMPLE if known else 0):
            if len(left) == len(lines):
                _latest[:] = [layout]
            fitting = array if fits.all() else _taken(array, np.flatnonzero(fits))
            fields = _parsed(fitting, layout)
            if fields is not None:
                if not all(layout.values()):
                    fields = fields.with_columns(_attributes(texts.filter(fits), layout))
                frame, accepted = check_fields(fields, zone)
                yield frame, left[fits][accepted.to_numpy()]
            left, array = left[~fits], _taken(array, np.flatnonzero(~fits))


def _taken(array: Any, rows: Array) -> Any:
    rows = np.ascontiguousarray(rows, np.int64)
    return array.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows)]))


def _layout(lines: Lines, rows: Array) -> dict[str, str | None]:
    """The shape of each key's value in these lines. None marks attributes and unknown keys."""
    layout: dict[str, str | None] = {}
    taken: set[str] = set()
    for row in rows:
        try:
            record = from_json(lines[row])
        except ValueError:
            continue
        for key, value in record.items() if isinstance(record, dict) else ():
            name = field_named(key)
            if key in layout or name in taken or len(layout) == MAX_KEYS or not _PLAIN_KEY.fullmatch(key):
                continue
            layout[key] = None if name in (None, "attributes") else _shape(columns()[name], value)
            if name:
                taken.add(name)
    return layout


def _shape(kind: Kind, value: object) -> str:
    if kind is Kind.LIST:
        return "integers" if isinstance(value, list) and value and isinstance(value[0], int) else "texts"
    if isinstance(value, str) and value:
        return "text"
    if kind is Kind.FLAG:
        return "flag"
    if kind is Kind.NUMBER or (kind is Kind.TIME and isinstance(value, float)):
        return "number"
    return "integer" if kind is Kind.INTEGER or isinstance(value, int) else "text"


def _pattern(layout: dict[str, str | None]) -> str:
    members = []
    for shape in dict.fromkeys(layout.values()):
        keys = "|".join(re.escape(key).replace("\\ ", " ") for key in layout if layout[key] == shape)
        members.append(rf'"(?:{keys})" *: *(?:null|{_SHAPES[shape][0] if shape else _any_value(5)})')
    member = f"(?:{'|'.join(members)})"
    return rf"^ *\{{ *{member}(?: *, *{member})* *\}}[ \r\n]*$"


def _parsed(array: Any, layout: dict[str, str | None]) -> pl.DataFrame | None:
    _, offsets, data = array.buffers()
    size = int(np.frombuffer(offsets, np.int64)[len(array)])
    schema = pa.schema([(key, _SHAPES[shape][1]) for key, shape in layout.items() if shape])
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(data.slice(0, size)),
            pyarrow.json.ReadOptions(use_threads=False, block_size=size + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:  # A key given twice, or a broken value of an unknown key.
        return None
    return pl.DataFrame(table.rename_columns([field_named(key) or key for key in table.column_names]))


def _attributes(texts: pl.Series, layout: dict[str, str | None]) -> pl.Series:
    keys = [key for key, shape in layout.items() if shape is None]
    own = next((key for key in keys if field_named(key)), "attributes")
    unknown = [key for key in keys if key != own]
    rows = texts.str.contains_any([f'"{key}"' for key in keys]).arg_true()

    def text_of(line: str) -> str | None:
        try:
            record = from_json(line)
        except ValueError:
            return DOUBTED
        return attributes_text(record.get(own), {key: record[key] for key in unknown if key in record})

    found = pl.Series([text_of(line) for line in texts.gather(rows).to_list()], dtype=pl.String)
    return pl.Series("attributes", dtype=pl.String).clear(len(texts)).scatter(rows, found)
