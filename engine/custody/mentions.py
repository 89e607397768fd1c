"""Finding whom a rejected record is about, although it may be broken or in a foreign layout."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl
from pydantic_core import from_json

from ...schemas.columns import field_named
from ...schemas.times import parse_time
from ...schemas.values import as_id
from .tombstones import IDENTIFIERS, Tombstones

_STRING = r'"(?:[^"\\]|\\.)*"'
_MEMBER = re.compile(rf"({_STRING})\s*:\s*({_STRING}|[-\w.]+)|{_STRING}")
_CELL, _WORD = re.compile(r"""[^,;\t|"'{}\[\]<>\r\n]+"""), re.compile(r"[^\s:=]+")


@dataclass
class Mentions:
    study: str
    named: dict[str, set[str]] = field(default_factory=dict)
    """The values of our own fields. Under the empty name are values whose meaning is not known."""

    @classmethod
    def of(cls, record: str, study: str) -> "Mentions":
        mentions = cls(study)
        try:
            parsed = from_json(record)
        except ValueError:
            parsed = None
        for key, value in _members(parsed) if isinstance(parsed, dict) else _salvaged(record):
            mentions.named.setdefault(field_named(key) or "", set()).add(value)
        own = (
            [value for key, value in parsed.items() if field_named(key) == "study"] if isinstance(parsed, dict) else []
        )
        studies = own if isinstance(parsed, dict) else mentions.named.get("study", ())
        mentions.study = next((str(as_id(name)) for name in studies if name not in (None, "")), study)
        return mentions

    def candidates(self, kind: str) -> set[str]:
        """A record that does not say who its user is, for one, may do so under any name that we do not know."""
        return self.named.get(kind) or self.named.get("", set())

    def is_before(self, time: datetime) -> bool:
        for text in () if "log_clock" in self.named else self.named.get("timestamp", ()):
            with suppress(ValueError):
                return parse_time(text).replace(tzinfo=None) < time
        return False

    def are_erased(self, tombstones: Tombstones) -> bool:
        study = self.study
        if study not in tombstones.names:
            return False
        if any(tombstones.has(study, kind, value) for kind in IDENTIFIERS for value in self.candidates(kind)):
            return True
        # Which of a client's sessions a broken record belonged to cannot be told.
        anonymous = not self.named.keys() & {"session_id", "user_id"}
        if anonymous and any(tombstones.has(study, "part", value) for value in self.candidates("client_id")):
            return True
        return study in tombstones.cutoffs and self.is_before(tombstones.cutoffs[study])


def _members(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _members(member, name)
    elif isinstance(value, list):
        for member in value:
            yield from _members(member, key)
    elif value not in (None, ""):
        yield key, str(as_id(value))  # As it would have been stored, which is how `forget` knows it.


def _salvaged(text: str) -> Iterator[tuple[str, str]]:
    for key, value in _MEMBER.findall(text):
        if key:
            with suppress(ValueError):
                yield from _members(from_json(value) if value.startswith('"') else value, from_json(key))
    for cell in _CELL.findall(_MEMBER.sub(lambda match: "," if match[1] else match[0], text)):
        whole = str(as_id(cell))
        yield from (("", value) for value in (whole, whole.removesuffix(".0"), *_WORD.findall(whole)))


def mentions_in(rejections: pl.DataFrame) -> Iterator[Mentions]:
    return map(Mentions.of, rejections["record"], rejections["study"])


def about_erased(rejections: pl.DataFrame, tombstones: Tombstones) -> pl.Series:
    return pl.Series([each.are_erased(tombstones) for each in mentions_in(rejections)], dtype=pl.Boolean)
