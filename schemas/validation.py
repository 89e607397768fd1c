"""Judging one record, and saying what is wrong with it."""

from collections.abc import Mapping
from datetime import UTC, tzinfo
from difflib import get_close_matches
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from .columns import field_named, rules
from .records import RECORDS, AnyRecord, Record
from .values import as_object


class InvalidRecord(ValueError):
    """A record cannot be accepted. `field` is None when the record as a whole is at fault."""

    def __init__(self, field: str | None, reason: str) -> None:
        super().__init__(f"{field}: {reason}" if field else reason)
        self.field = field
        self.reason = reason


def is_absent(value: object) -> bool:
    # Data frames write a missing value as NaN.
    return value is None or value == "" or (isinstance(value, float) and value != value)


def parse_record(data: object, zone: tzinfo = UTC) -> Record:
    """The record that `data` describes. Times without a zone are in `zone`."""
    if isinstance(data, Record):
        return data
    if not isinstance(data, dict | Mapping):
        raise InvalidRecord(None, f"a record should be a JSON object, not {_shown(data)}")
    given = {name: value for name, value in data.items() if not is_absent(value)}
    kind = given.get("type")
    if not isinstance(kind, str) or kind not in RECORDS:
        given = _respelled(given)
        kind = given["type"] = _record_type(given.get("type"))
    fields = rules()[kind]
    if not given.keys() <= fields.keys():
        given = _respelled(given, fields)
        unknown = {name: given.pop(name) for name in list(given) if name not in fields}
        try:
            given["attributes"] = with_unknown(given.get("attributes"), unknown)
        except ValueError as error:
            raise InvalidRecord("attributes", str(error)) from None
    try:
        return RECORDS[kind].__pydantic_validator__.validate_python(given, context=zone)
    except ValidationError as error:
        raise _explained(error.errors(include_url=False)[0]) from None


def with_unknown(attributes: object, unknown: dict[str, Any]) -> dict[str, Any]:
    """A record's attributes together with its unknown fields."""
    if is_absent(attributes):
        return unknown
    members = as_object(attributes)
    for name in members.keys() & unknown.keys():
        if members[name] != unknown[name]:
            raise ValueError(f"has another value for {name!r} than the field of that name")
    return unknown | members


def json_schema() -> dict[str, Any]:
    """The JSON Schema of any record."""
    return TypeAdapter(AnyRecord).json_schema()


def _respelled(given: dict[Any, Any], fields: Mapping[str, object] | None = None) -> dict[str, Any]:
    respelled: dict[str, Any] = {}
    for key, value in given.items():
        name = field_named(str(key))
        wanted = name == "type" if fields is None else name in fields
        free = name is not None and wanted and name not in given and name not in respelled
        respelled[name if name and free else str(key)] = value
    return respelled


def _record_type(value: object) -> str:
    if value is None:
        raise InvalidRecord("type", f"is missing (use one of {', '.join(RECORDS)})")
    name = "_".join(str(value)[:100].lower().replace("-", " ").split()).replace("judgment", "judgement")
    if name in RECORDS:
        return name
    close = get_close_matches(name, RECORDS, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(RECORDS)}"
    raise InvalidRecord("type", f"{_shown(value)} is not a type of record ({advice})")


def _explained(error: ErrorDetails) -> InvalidRecord:
    message = error["msg"].removeprefix("Value error, ")
    if not error["loc"]:
        field, _, reason = message.partition(": ")
        return InvalidRecord(field, reason)
    field, *within = error["loc"]
    if error["type"] == "missing":
        return InvalidRecord(str(field), "is missing")
    item = f"item {int(within[0]) + 1}, " if within else ""
    for subject in ("Input ", "String ", "Value ", "List "):
        message = message.removeprefix(subject)
    return InvalidRecord(str(field), f"{item}{_shown(error['input'])} {message}")


def _shown(value: object) -> str:
    try:
        text = repr(value[:60] if isinstance(value, str | list) else value)
    except (RecursionError, ValueError):
        return "the value"
    return text if len(text) <= 60 else text[:57] + "..."
