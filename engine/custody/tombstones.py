"""Remembering what was erased without remembering who, so that it is not stored again.

A tombstone's name is the first 128 bits of the SHA-256 of the study's length in bytes, the study, a kind and an id,
joined by U+001F. The kinds are `user_id`, `client_id` and `session_id`; `event`, for one record of a session or client
that was not erased whole; `part`, for that session or client; and `before`, which has no id and carries a time.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256

import polars as pl

from ..keys import SEPARATOR
from ..store import Store, erasing

SCHEMA = {"study": pl.String, "name": pl.String, "timestamp": pl.Datetime("us")}
IDENTIFIERS = ("user_id", "client_id", "session_id")
COLUMNS = ("study", *IDENTIFIERS, "timestamp", "log_clock", "id_high", "id_low")
"""What tombstones look at in an event."""

Tombstone = tuple[str, str, datetime | None]

_OWNER = pl.coalesce("session_id", "client_id")
_EVENT = pl.concat_str(_OWNER, "id_high", "id_low", separator=SEPARATOR)


def name_of(study: str, kind: str, identifier: str = "") -> str:
    text = SEPARATOR.join((str(len(study.encode())), study, kind, identifier))
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def tombstones_for(study: str, kind: str, identifiers: Iterable[str]) -> list[Tombstone]:
    return [(study, name_of(study, kind, identifier), None) for identifier in identifiers]


def for_single_events(events: pl.DataFrame) -> list[Tombstone]:
    """Tombstones that keep out just these events, and no others of their sessions or clients."""
    return [
        (study, name_of(study, kind, identifier), None)
        for kind, value in (("part", _OWNER), ("event", _EVENT))
        for study, identifier in events.select("study", id=value).unique().iter_rows()
    ]


@dataclass
class Tombstones:
    names: dict[str, set[str]] = field(default_factory=dict)
    """By study."""
    cutoffs: dict[str, datetime] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.names)

    def lacks(self, tombstone: Tombstone) -> bool:
        study, name, time = tombstone
        return name not in self.names.get(study, ()) or (time or datetime.min) > self.cutoffs.get(study, datetime.min)

    def add(self, tombstones: Iterable[Tombstone]) -> None:
        for study, name, time in tombstones:
            self.names.setdefault(study, set()).add(name)
            if time:
                self.cutoffs[study] = max(time, self.cutoffs.get(study, time))

    def has(self, study: str, kind: str, identifier: str) -> bool:
        return study in self.names and name_of(study, kind, identifier) in self.names[study]

    def cover(self, events: pl.DataFrame) -> tuple[pl.Series, list[Tombstone]]:
        """Which events were erased, and tombstones for any further sessions in which they name an erased person."""
        events = events.select(name if name in events.columns else pl.lit(None).alias(name) for name in COLUMNS)
        events = events.cast(dict.fromkeys(IDENTIFIERS, pl.String)).with_row_index("row")
        erased, further = pl.repeat(False, events.height, eager=True), []
        for study in self.names.keys() & set(events["study"].unique()):
            own = events.filter(pl.col("study") == study)
            personal = self._among(study, "user_id", own["user_id"]) | self._among(study, "client_id", own["client_id"])
            sessions = own["session_id"].filter(personal).drop_nulls().unique()
            further += tombstones_for(study, "session_id", sessions)
            whole = personal | self._among(study, "session_id", own["session_id"], sessions)
            if study in self.cutoffs:
                early = own["timestamp"].cast(pl.Datetime("us")) < self.cutoffs[study]
                whole |= (early & own["log_clock"].is_null()).fill_null(False)
            erased.scatter(own["row"].filter(whole), True)
            parts = own.filter(self._among(study, "part", own.select(_OWNER).to_series()))
            erased.scatter(parts["row"].filter(self._among(study, "event", parts.select(_EVENT).to_series())), True)
        return erased, further

    def _among(self, study: str, kind: str, identifiers: pl.Series, also: Iterable[str] = ()) -> pl.Series:
        found = [each for each in identifiers.drop_nulls().unique().to_list() if self.has(study, kind, each)]
        if not found and not (also := list(also)):
            return pl.repeat(False, len(identifiers), eager=True)
        return identifiers.is_in([*found, *also]).fill_null(False)


def as_frame(tombstones: list[Tombstone]) -> pl.DataFrame:
    return pl.DataFrame(tombstones, SCHEMA, orient="row")


def stored_tombstones(store: Store) -> Tombstones:
    tombstones = Tombstones()
    tombstones.add(erasing.tombstones(store).iter_rows())
    return tombstones


def tombstones_of(store: Store) -> Tombstones:
    """The store's own, which stay in memory."""
    return store.kept("tombstones", lambda: stored_tombstones(store))


def keep(store: Store, tombstones: list[Tombstone]) -> list[Tombstone]:
    """Store those that are new, and return them. The caller holds `store.writing`."""
    known = tombstones_of(store)
    new = list(filter(known.lacks, dict.fromkeys(tombstones)))
    if new:
        erasing.add_tombstones(store, as_frame(new))
        known.add(new)
    return new
