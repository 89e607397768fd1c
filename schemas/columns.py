"""The records seen as one flat table: what table columns, bulk checks and the reference are derived from."""

from dataclasses import dataclass
from functools import cache, lru_cache
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from .records import RECORDS
from .values import Kind


@dataclass(frozen=True)
class FieldRule:
    """What one type of record asks of one field."""

    kind: Kind
    required: bool
    default: Any
    lowest: float | None
    highest: float | None
    max_length: int | None
    choices: tuple[str, ...]
    description: str


def _rule(field: FieldInfo) -> FieldRule:
    base, marks = field.annotation, list(field.metadata)
    if NoneType in get_args(base):
        base = get_args(base)[0]
    if get_origin(base) is Annotated:
        base, *inner = get_args(base)
        for mark in inner:
            marks += mark.metadata if isinstance(mark, FieldInfo) else [mark]

    def limit(name: str) -> Any:
        return next((getattr(mark, name) for mark in marks if hasattr(mark, name)), None)

    return FieldRule(
        kind=next((mark for mark in marks if isinstance(mark, Kind)), Kind.CHOICE),
        required=field.is_required(),
        default=None if field.is_required() else field.default,
        lowest=limit("ge"),
        highest=limit("le"),
        max_length=limit("max_length"),
        choices=get_args(base) if get_origin(base) is Literal else (),
        description=field.description or "",
    )


@cache
def rules() -> dict[str, dict[str, FieldRule]]:
    """For each type of record, the rule for each of its fields."""
    return {name: {field: _rule(info) for field, info in model.model_fields.items()} for name, model in RECORDS.items()}


@cache
def columns() -> dict[str, Kind]:
    """Every field of any record, `type` first."""
    return {"type": Kind.CHOICE} | {name: rule.kind for fields in rules().values() for name, rule in fields.items()}


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


@lru_cache(maxsize=4096)
def field_named(spelling: str) -> str | None:
    """The field that a header or key such as `Session ID` or `sessionId` means, if any."""
    bare = _bare(spelling)
    return next((name for name in columns() if _bare(name) == bare), None)
