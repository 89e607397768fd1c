"""What the holder of a write key may add: events, in its own study, to sessions that it opened."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from ...schemas.records import RECORDS, Event
from ..arrays import Array, distinct
from ..keys import keys_of
from ..replay.clients import DERIVED_ID, KEY_PREFIX
from ..store import Store
from ..store.writers import first_writers

KEPT_OPENERS = 200_000

_EVENTS = frozenset(name for name, model in RECORDS.items() if issubclass(model, Event))


def key_writer(name: str) -> str:
    """The `log_writer` of a credential that is not trusted beyond its own sessions. The name must not hold an @."""
    return KEY_PREFIX + name


def is_confined(writer: str) -> bool:
    return writer.startswith(KEY_PREFIX)


def overreaching(records: pl.DataFrame, studies: pl.Series, confined: Array) -> dict[int, tuple[str, str]]:
    """The field and the reason for each `confined` row that is not an event of its study in `studies`."""
    refused: dict[int, tuple[str, str]] = {}

    def refuse(wrong: pl.Series, field: str, reason: str) -> None:
        if wrong.any():
            rows = np.flatnonzero(wrong.fill_null(False).to_numpy() & confined)
            refused.update(dict.fromkeys(rows.tolist(), (field, reason)))

    sessions = records.get_column("session_id", default=None)
    if sessions is not None and "@" in sessions.str.join().item():
        refuse(sessions.str.contains(DERIVED_ID), "session_id", "has the form of a derived id (send the client_id)")
    if "study" in records.columns:
        refuse(records["study"] != studies, "study", "is not the study that this key belongs to")
    if "collection" in records.columns:
        # A late event can move a sessionless one to another session, out of sight of the check on suggestions.
        unnamed = True if sessions is None else sessions.is_null()
        refuse((records["collection"] != studies) & unnamed, "collection", "needs a session_id when a key sends it")
    kinds = records["type"]
    if not _EVENTS.issuperset(distinct(kinds)):
        snippets = False if sessions is None else (kinds == "document") & sessions.is_not_null()
        reason = "needs the admin key (a write key sends events, and documents that have a session_id)"
        refuse(~(kinds.is_in(list(_EVENTS)) | snippets), "type", reason)
    return refused


class Openers:
    """Who wrote the first event of each session, remembered for those written to lately.

    Events that give only a client need no check, because replay derives each key's sessions apart from all others.
    """

    REFUSAL = ("session_id", "names a session that was not opened with this key")

    def __init__(self) -> None:
        self._known: dict[int, str] = {}
        self._opening: dict[int, str] = {}

    def of(self, store: Store, streams: Array) -> dict[int, str]:
        """The opener of each of these streams that the log has."""
        known = self._known
        found = {stream: known[stream] for stream in streams.tolist() if stream in known}
        if len(found) < len(streams):
            missing = np.array([stream for stream in streams.tolist() if stream not in found], np.uint64)
            if len(missing := missing[store.events.has(missing)]):
                looked_up = first_writers(store, missing)
                self._remember(looked_up)
                found |= looked_up
        return found

    def trespassing(self, store: Store, events: pl.DataFrame, senders: Array, writers: Sequence[str]) -> Array:
        """The rows that a confined writer sends to another's session. `senders` are indices into `writers`."""
        self._opening = {}
        if "session_id" not in events.columns:
            return np.empty(0, np.int64)
        streams, firsts, places = np.unique(events["stream"].to_numpy(), return_index=True, return_inverse=True)
        openers = self.of(store, streams)
        for stream, sender in zip(streams.tolist(), senders[firsts].tolist(), strict=True):
            if stream not in openers:
                openers[stream] = self._opening[stream] = writers[int(sender)]
        codes = {writer: code for code, writer in enumerate(writers)}
        opened_by = np.array([codes.get(openers[stream], -1) for stream in streams.tolist()])[places]
        sent_by = np.array([codes[writer] for writer in writers])[senders]
        confined = np.array([is_confined(writer) for writer in writers])[senders]
        rows = np.flatnonzero(confined & (opened_by != sent_by))
        return rows[events["session_id"].is_not_null().to_numpy()[rows]] if len(rows) else rows

    def committed(self, events: pl.DataFrame | None) -> None:
        """Remember the sessions that keys have just opened, which spares looking them up for their next events."""
        opening, self._opening = self._opening, {}
        if opening and events is not None:
            stored = opening.keys() & distinct(events["stream"])
            self._remember({stream: opening[stream] for stream in stored if is_confined(opening[stream])})

    def _remember(self, openers: dict[int, str]) -> None:
        if len(self._known) > KEPT_OPENERS:
            self._known = {}
        self._known.update(openers)


def openers_of(store: Store) -> Openers:
    return store.kept("session openers", Openers)


@lru_cache(maxsize=4096)
def _stream(study: str, session_id: str) -> Array:
    return keys_of(study, "session_id", pl.Series([session_id]))


def opened_by(store: Store, writer: str, study: str, session_id: str) -> bool:
    """Whether this session, if there is one, belongs to this confined writer."""
    if derived := re.search(DERIVED_ID.replace("$", r"\Z"), session_id):
        return derived[1] == "~" + writer.removeprefix(KEY_PREFIX)
    return list(openers_of(store).of(store, _stream(study, session_id)).values()) == [writer]
