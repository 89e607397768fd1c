"""Keeping each session's derived rows up to date, by replaying only the sessions that new events touch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import polars as pl

from ..arrays import Array
from ..keys import keys_of
from ..store import Store
from ..store.documents import DEFAULT_LANGUAGE
from ..text import analysis
from . import tables
from .clients import client_of
from .loading import each_replay, replay_of
from .replay import COLUMNS, Replay

_FAMILY = "replayed"
_SIGNATURE = f"{tables.VERSION}; {analysis.VERSION}"


class KeptTables:
    """The tables in `tables.KEPT`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._settings_seen = 0
        self.lock = threading.RLock()

    def read(self, table: str, columns: Sequence[str] | None = None, **equal: str | Array | None) -> pl.DataFrame:
        """The rows whose columns have these values. None means any value."""
        rows = self._store.derived.read(f"{_FAMILY}_{table}", columns, **equal)
        if rows is None:
            nothing = self._store.events.of_streams(np.empty(0, np.uint64), [*COLUMNS, *tables.EXTRA_COLUMNS])
            rows = _rows(replay_of(self._store, nothing))[table].select(columns or pl.all())
        return rows

    def refresh(self) -> None:
        store = self._store
        seen, head = store.derived.watermark(_FAMILY, _SIGNATURE), store.last_position
        settings = store.documents.settings_made
        if seen == head and settings == self._settings_seen:
            return
        streams = store.events.streams(None, seen, head)
        if settings != self._settings_seen:
            streams = pl.concat([streams, *self._in_old_languages()]).unique("stream", maintain_order=True)
        for rows, clients in each_replay(store, streams, _rows, tables.EXTRA_COLUMNS):
            replaced = rows["sessions"]["stream"].to_numpy()
            if len(clients):
                # A late event can rename or merge a client's derived sessions, so the old ones go.
                replaced = np.append(replaced, self.read("sessions", ["stream"], client=clients)["stream"].to_numpy())
            store.derived.write(_FAMILY, rows, replacing=replaced)
        store.derived.write(_FAMILY, {}, watermark=head)
        self._settings_seen = settings

    def _in_old_languages(self) -> Iterator[pl.DataFrame]:
        for name, state in self._store.documents.collections.items():
            for language in {DEFAULT_LANGUAGE, *(language for _, language in state.languages)} - {state.language()}:
                stale = self.read(
                    "sessions", ["study", "stream", "client", "events"], collection=name, language=language
                )
                for key in ("stream", "client"):
                    yield stale.select("study", pl.col(key).alias("stream"), "events").drop_nulls()


def _rows(replay: Replay) -> dict[str, pl.DataFrame]:
    rows = {name: build(replay) for name, build in tables.KEPT.items()}
    sessions = rows["sessions"]
    clients = client_of(sessions["session_id"])
    keys = pl.Series(keys_of(sessions["study"], "client_id", clients.fill_null("")))
    rows["sessions"] = sessions.with_columns(client=pl.when(clients.is_not_null()).then(keys))
    return rows


@contextmanager
def kept_tables(store: Store) -> Iterator[KeptTables]:
    """The kept tables, complete up to now. They do not change within the block."""
    kept = store.kept("session tables", lambda: KeptTables(store))
    with kept.lock:
        kept.refresh()
        yield kept
