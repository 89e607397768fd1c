"""Keeping each session's derived rows up to date, by replaying only the sessions that new events touch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import polars as pl

from ..arrays import Array
from ..store import Store
from ..store.documents import DEFAULT_LANGUAGE
from . import tables as tables  # Defines the first family.
from .family import FAMILIES, Family, Tables
from .layers import Layer, Saved, Wanted
from .loading import each_replay, replay_of
from .replay import COLUMNS

UNSAVED_EVENTS = 20_000
"""How far the saved tables may fall behind the log, which is also how much a restart has to replay."""


class KeptTables:
    """Every family's tables. Each family is brought up to `head` when it is first read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._layers: dict[Family, Layer] = {}
        self._settings_seen: dict[Family, int] = {}
        self.lock = threading.RLock()
        self.head = self.depth = 0

    def read(self, table: str, columns: Sequence[str] | None = None, **equal: Wanted) -> pl.DataFrame:
        """The rows whose columns have these values. None means any value."""
        return self.layer(FAMILIES[table]).read(table, columns, **equal)

    def layer(self, family: Family) -> Layer:
        store, layer = self._store, self._layers.get(family)
        saved, settings = store.derived.watermark(family.name, family.signature), store.documents.settings_made
        # Another process may have saved while this one had the store closed.
        if layer is None or layer.saved.position != saved or settings != self._settings_seen[family]:
            layer = self._save(family, Layer(Saved(store, family, saved), saved), recheck=settings > 0)
        elif self.head - saved > UNSAVED_EVENTS:
            layer = self._save(family, layer, recheck=False)
        elif layer.position < self.head:
            streams = store.events.streams(None, layer.position, self.head)
            for rows, replaced in self._replayed(family, layer, streams):
                layer = layer.under(rows, replaced, self.head)
            layer = Layer(layer.saved, self.head, layer.streams, layer.changed_at, layer.rows)
        self._layers[family], self._settings_seen[family] = layer, settings
        return layer

    def _save(self, family: Family, layer: Layer, recheck: bool) -> Layer:
        store, head = self._store, max(self.head, layer.position)
        # If this fails half way, the layers that were handed out no longer describe the file.
        self._layers.pop(family, None)
        streams = [store.events.streams(None, layer.position, head)] if head > layer.position else []
        is_empty = False
        if not layer.saved.position:
            nothing = store.events.of_streams(np.empty(0, np.uint64), list(dict.fromkeys(COLUMNS + family.columns)))
            store.derived.write(family.name, family.rows(replay_of(store, nothing)))
            is_empty = not layer.read(family.roster, ["stream"]).height
        if recheck:
            streams += self._in_old_languages(family, layer)
        if layer.rows:
            store.derived.write(family.name, layer.rows, replacing=layer.streams)
        if streams:
            touched = pl.concat(streams).unique("stream", maintain_order=True) if len(streams) > 1 else streams[0]
            for rows, replaced in self._replayed(family, None, touched):
                # Only a derived session can come up twice in one pass.
                is_new = is_empty and not any(store.events.studies.values())
                store.derived.write(family.name, rows, replacing=None if is_new else replaced)
        if head > layer.saved.position:
            store.derived.write(family.name, {}, watermark=head)
        return Layer(Saved(store, family, head), head)

    def _replayed(self, family: Family, layer: Layer | None, streams: pl.DataFrame) -> Iterator[tuple[Tables, Array]]:
        """New rows, with the streams whose rows they replace."""
        for rows, clients in each_replay(self._store, streams, family.rows, family.columns):
            replaced = rows[family.roster]["stream"].to_numpy()
            if len(clients):
                # A late event can rename or merge a client's derived sessions, so the old ones go.
                before = layer or Layer(Saved(self._store, family, 0), 0)
                replaced = np.union1d(replaced, before.read(family.roster, ["stream"], client=clients)["stream"])
            yield rows, replaced

    def _in_old_languages(self, family: Family, layer: Layer) -> Iterator[pl.DataFrame]:
        for name, state in self._store.documents.collections.items():
            for language in {DEFAULT_LANGUAGE, *(language for _, language in state.languages)} - {state.language()}:
                columns = ["study", "stream", "client", "records"]
                stale = layer.read(family.roster, columns, collection=name, language=language)
                for key in ("stream", "client"):
                    yield stale.select("study", stream=key, events="records").drop_nulls()


@contextmanager
def kept_tables(store: Store) -> Iterator[KeptTables]:
    """The kept tables, complete up to now. They do not change within the block."""
    kept = store.kept("session tables", lambda: KeptTables(store))
    with kept.lock:
        if not kept.depth:
            kept.head = store.last_position
        kept.depth += 1
        try:
            yield kept
        finally:
            kept.depth -= 1
