"""The kinds of value that a field can hold. Each carries a `Kind`, from which its column and bulk check derive."""

import ast
import json
import re
import unicodedata
from datetime import UTC, datetime
from enum import Enum
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema
from pydantic_core import from_json

from .times import parse_time

MAX_ID = 2_048
MAX_QUERY = 100_000
MAX_TEXT = 10_000_000
MAX_LIST = 100_000
MAX_ATTRIBUTES = 1_000_000
MAX_DEPTH = 64
MAX_INTEGER = 2**53
MAX_NUMBER = 1e15
WHITE_SPACE = " \t\r\n\xa0\u3000"

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_QUOTED_ITEMS = re.compile(rf"\s*+\[(?:\s*+{_QUOTED}\s*+,?)++\s*+\]\s*")


class Kind(Enum):
    TEXT = "text"
    CHOICE = "choice"
    INTEGER = "integer"
    NUMBER = "number"
    FLAG = "flag"
    TIME = "time"
    LIST = "list"
    OBJECT = "object"


def _text(value: object) -> object:
    # Spreadsheets and data frames turn the id 7 into 7.0.
    if type(value) is float:
        return str(int(value)) if value.is_integer() and abs(value) <= MAX_INTEGER else repr(value)
    return str(value) if type(value) is int else value


def as_id(value: object) -> object:
    # Spaces around an id, or an accent stored apart from its letter, must not make a second session or group.
    text = _text(value)
    return unicodedata.normalize("NFC", text).strip(WHITE_SPACE) if isinstance(text, str) else text


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _time(value: object, info: ValidationInfo) -> datetime:
    return parse_time(value, info.context or UTC)


def _cell(text: str) -> object:
    """A list or object written into one cell, as JSON or as pandas writes it."""
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        if len(text) > MAX_ATTRIBUTES:
            return None
        # NumPy puts no commas between items, and Python would join `'d1' 'd2'` into one.
        if _QUOTED_ITEMS.fullmatch(text):
            text = f"[{','.join(re.findall(_QUOTED, text))}]"
        try:
            return ast.literal_eval(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None


def _list(value: object) -> object:
    items = _cell(value) if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        raise ValueError('should be a list, such as ["d1", "d2"]')
    return items


def as_object(value: object) -> dict[str, Any]:
    members = _cell(value) if isinstance(value, str) else value
    if not isinstance(members, dict):
        raise ValueError('should be a JSON object, such as {"device": "phone"}')
    return members


_encode = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False, default=str
).encode


def _deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list | tuple):
        return False
    members = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(member, levels - 1) for member in members)


def object_text(value: object) -> str | None:
    """The one spelling of a JSON object, so that equal objects hash alike. An empty object is absent."""
    members = as_object(value)
    try:
        text = _encode(members)
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot be written as JSON: {error}") from None
    if size > MAX_ATTRIBUTES:
        raise ValueError(f"is larger than the limit of {MAX_ATTRIBUTES:,} bytes")
    if size > 2 * MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH and _deeper_than(members, MAX_DEPTH):
        raise ValueError(f"is nested deeper than the limit of {MAX_DEPTH} levels")
    return text if members else None


def fold_choice(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Id = Annotated[str, Field(min_length=1, max_length=MAX_ID), BeforeValidator(as_id), Kind.TEXT]
QueryText = Annotated[str, Field(max_length=MAX_QUERY), BeforeValidator(_text), Kind.TEXT]
Text = Annotated[str, Field(max_length=MAX_TEXT), BeforeValidator(_text), Kind.TEXT]
Count = Annotated[int, Field(ge=0, le=MAX_INTEGER), BeforeValidator(_not_a_flag), Kind.INTEGER]
Rank = Annotated[int, Field(ge=1, le=MAX_INTEGER), BeforeValidator(_not_a_flag), Kind.INTEGER]
Number = Annotated[
    float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER, allow_inf_nan=False), BeforeValidator(_not_a_flag), Kind.NUMBER
]
Duration = Annotated[float, Field(ge=0, le=MAX_NUMBER, allow_inf_nan=False), BeforeValidator(_not_a_flag), Kind.NUMBER]
Flag = Annotated[bool, BeforeValidator(fold_choice), Kind.FLAG]
Time = Annotated[datetime, PlainValidator(_time, json_schema_input_type=datetime | float), Kind.TIME]
Ids = Annotated[list[Id], Field(max_length=MAX_LIST), BeforeValidator(_list), Kind.LIST]
# Held as canonical JSON text, which is what the log stores and hashes.
JsonObject = Annotated[
    str,
    PlainValidator(object_text),
    PlainSerializer(json.loads, when_used="unless-none"),
    WithJsonSchema({"type": "object"}),
    Kind.OBJECT,
]
Choice = BeforeValidator(fold_choice)
