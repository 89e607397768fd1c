"""What a mapping may say."""

import re
from fnmatch import fnmatch
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ....engine.errors import OstensiveError, unknown
from ....engine.intake.sources import zone_named
from ....schemas import RECORDS
from ....schemas.columns import columns, rules
from ....schemas.records import Language
from ....schemas.values import Kind
from ..reading.tables import as_text

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
FILE = "file."
"""Starts the name of a part of the file's name."""
_TIME_KEYS = {"format", "zone", "unit", "relative"}
_NUMBER_KEYS = {"counts_from", "add", "multiply"}
_TYPED_KEYS = _TIME_KEYS | _NUMBER_KEYS | {"split", "gather"}


def _as_text(value: object) -> object:
    return value if isinstance(value, str | dict) else as_text(value)


def _regex(pattern: str) -> str:
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"is not a regular expression that can be used: {str(error).strip()[:300]}") from None
    return pattern


def _zone(name: str) -> str:
    try:
        zone_named(name)
    except OstensiveError as error:
        raise ValueError(str(error)) from None
    return name


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Regex = Annotated[str, AfterValidator(_regex)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        given = cls.in_full(given)
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in keys:
                raise ValueError(str(unknown("key", key, keys)))
        return given

    @classmethod
    def in_full(cls, given: Any) -> Any:
        """What a short way of writing this part stands for."""
        return given


class Value(Part):
    """Where a field comes from, and what is done to it, in this order."""

    column: Texts = []
    value: Text | None = None
    template: str | None = None
    gather: str | None = None
    pattern: Regex | None = None
    carry: bool = False
    map: dict[str, Text] | None = None
    default: Text | None = None
    split: Annotated[str, Field(min_length=1)] | None = None
    counts_from: int | None = None
    multiply: float | None = None
    add: float | None = None
    format: str | None = None
    zone: Annotated[str, AfterValidator(_zone)] | None = None
    unit: Literal["s", "ms", "us", "minutes", "spreadsheet"] | None = None
    relative: bool = False

    @classmethod
    def in_full(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"column" if isinstance(given, str | list) else "value": given}

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if [bool(self.column), self.value is not None, bool(self.template), bool(self.gather)].count(True) != 1:
            raise ValueError("needs exactly one of column, value, template and gather")
        if self.gather and self.model_fields_set != {"gather"}:
            raise ValueError("gather takes no other keys")
        return self

    @property
    def names(self) -> list[str]:
        return [*self.column, *PLACEHOLDER.findall(self.template or ""), *([self.gather] if self.gather else [])]


class Test(Part):
    """What a row's cell must be for the row to give an event."""

    one_of: Texts | None = Field(None, alias="in")
    none_of: Texts | None = Field(None, alias="not")
    present: bool | None = None
    matches: Regex | None = None
    at_least: float | None = None
    at_most: float | None = None

    @classmethod
    def in_full(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"in": given}


def _check_fields(fields: dict[str, Value], known: list[str], of: str) -> None:
    for name, value in fields.items():
        if name not in known:
            raise ValueError(f"{unknown(f'field{of}', name, known, 'fields')} Others go under `attributes`.")
        kind, used = columns()[name], value.model_fields_set
        fitting = {Kind.TIME: _TIME_KEYS, Kind.LIST: {"split", "gather"}}
        allowed = _NUMBER_KEYS if kind in (Kind.INTEGER, Kind.NUMBER) else fitting.get(kind, set())
        if misplaced := used & _TYPED_KEYS - allowed:
            raise ValueError(f"{name} cannot take `{min(misplaced)}`, as it holds a value of the kind {kind.value}")


def _settable(names: Any) -> list[str]:
    return [name for name in names if not name.startswith("log_") and name != "attributes"]


class Event(Part):
    """One kind of record that rows give."""

    files: Texts = []
    when: dict[str, Test] = {}
    otherwise: bool = False
    on_change: Texts = []
    items: dict[str, Value] = {}
    attributes: dict[str, Value] = {}
    fields: dict[str, Value] = {}

    @classmethod
    def in_full(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        own = {key: value for key, value in given.items() if key in cls.model_fields and key != "fields"}
        fields = {key: value for key, value in given.items() if key not in own}
        if isinstance(fields.get("type"), str):
            fields["type"] = {"value": fields["type"]}
        for key in ("items", "attributes"):
            if isinstance(own.get(key), list):
                own[key] = {str(name): name for name in own[key]}
        return own | {"fields": fields}

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if "type" not in self.fields:
            raise ValueError(f"needs a type: one of {', '.join(RECORDS)}")
        if self.type is not None and self.type not in RECORDS:
            raise ValueError(str(unknown("type", self.type, RECORDS)))
        if self.items and self.type != "rating":
            raise ValueError('`items` is for type = "rating"')
        known = _settable(rules()[self.type] if self.type else columns())
        _check_fields(self.fields, known, f" of a {self.type} named" if self.type else "")
        for value in self.items.values():
            _check_fields({"value": value}, known, "")
        if any(value.model_fields_set & _TYPED_KEYS for value in self.attributes.values()):
            raise ValueError("attributes are kept as text, so they take no keys for lists, numbers or times")
        return self

    @property
    def type(self) -> str | None:
        """None if it depends on the row."""
        return self.fields["type"].value

    def applies_to(self, file_name: str) -> bool:
        return not self.files or any(fnmatch(file_name.lower(), pattern.lower()) for pattern in self.files)


class Reading(Part):
    """How the files are read."""

    format: Literal["jsonl", "json", "csv", "tsv", "spreadsheet", "parquet"] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    dates: Literal["day-first", "month-first"] | None = None
    decimal: Literal["comma", "point"] | None = None
    columns: list[str] = []
    rows: str | None = None
    missing: Texts = []
    order: Texts = []
    reverse: bool = False
    file_name: str | None = None


class Sessions(Part):
    """Cutting each user's events into sessions."""

    gap_minutes: Annotated[float, Field(gt=0, le=1e7)] = 30


class Mapping(Part):
    study: str | None = None
    language: Language | None = None
    read: Reading = Reading()
    sessions: Sessions | None = None
    fields: dict[str, Value] = {}
    event: Annotated[list[Event], Field(min_length=1, max_length=1_000)]

    @model_validator(mode="after")
    def _gives_what_events_need(self) -> Self:
        _check_fields(self.fields, _settable(columns())[1:], " for [fields] named")
        if any(value.gather for value in self.fields.values()):
            raise ValueError("`gather` belongs in an [[event]], not in [fields]")
        for number, event in enumerate(self.event, 1):
            given = self.fields_of(event).keys() | ({"item", "value"} if event.items else set())
            needs = [name for name, rule in rules()[event.type].items() if rule.required] if event.type else []
            needs = [name for name in needs if name != "timestamp"]
            if self.sessions and event.type != "document":
                needs += ["user_id", "timestamp"]
                if "session_id" in given:
                    raise ValueError("give either a session_id or [sessions], which makes one")
            elif event.type not in ("document", "collection") and not given & {"session_id", "client_id"}:
                raise ValueError("give a session_id under [fields], or add [sessions] to cut them by user and time")
            if missing := [name for name in needs if name not in given]:
                raise ValueError(f"[[event]] {number} ({event.type or 'of any type'}) needs {' and '.join(missing)}")
        return self

    def fields_of(self, event: Event) -> dict[str, Value]:
        """With those of [fields] that its type has. A document is the collection's unless it names a session itself."""
        if event.type == "document" and "session_id" not in event.fields:
            return {name: value for name, value in self.fields.items() if name == "study"} | event.fields
        known = rules()[event.type] if event.type else columns()
        return {name: value for name, value in self.fields.items() if name in known} | event.fields
