"""Keeping each session's derived rows up to date, by replaying only the sessions that new events touch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import polars as pl

from ..arrays import Array
from ..store import Store
from ..store.documents import DEFAULT_LANGUAGE
from ..store.ordinals import zero_based
from . import tables as tables  # Defines the first family.
from .family import FAMILIES, Family, Tables
from .layers import Layer, Saved, Wanted
from .loading import each_replay, replay_of
from .replay import COLUMNS

UNSAVED_EVENTS = 5_000
"""How far the saved tables may fall behind the log, which is also how much a restart has to replay."""
FOLLOWED_EVENTS = 250_000
"""How far back earlier layers stay readable. A statistic that is older starts again from all sessions."""
STEP_EVENTS = 300_000
"""How much is replayed at once ahead of need. Between steps, that work can give way to a request or to stopping."""


class KeptTables:
    """Every family's tables. Each family is brought up to `head` when it is first read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._layers: dict[Family, Layer] = {}
        self._settings_seen: dict[Family, tuple[int, str]] = {}
        self._superseded: list[Saved] = []
        self._family_locks: dict[Family, threading.Lock] = {}
        self.lock = threading.RLock()
        self.head = self.depth = 0

    def read(self, table: str, columns: Sequence[str] | None = None, **equal: Wanted) -> pl.DataFrame:
        """The rows whose columns have these values. None means any value."""
        return self.layer(FAMILIES[table]).read(table, columns, **equal)

    def layer(self, family: Family) -> Layer:
        with self._lock_of(family):
            return self._refreshed(family)

    def step(self, family: Family) -> int:
        with self._lock_of(family):
            layer = self._layers.get(family)
            start = layer.position if layer else self._watermark(family)[0]
            until = min(start + STEP_EVENTS, self._store.last_position)
            if layer is None:
                # Nobody has read it, so this needs no `lock`, and readers of other families do not wait.
                return self._caught_up(family, start, until).position
        with kept_tables(self._store):
            self.head = until
            return self.layer(family).position

    def _lock_of(self, family: Family) -> threading.Lock:
        return self._family_locks.setdefault(family, threading.Lock())

    def _watermark(self, family: Family) -> tuple[int, str]:
        # Ranks shift when an application turns out to count its positions from 0.
        signature = f"{family.signature} {zero_based(self._store) if 'ordinal' in family.columns else ()}"
        return self._store.derived.watermark(family.name, signature), signature

    def _refreshed(self, family: Family) -> Layer:
        # Taken out first, so that a failure half way leaves no layer that misdescribes the file.
        store, layer = self._store, self._layers.pop(family, None)
        saved, signature = self._watermark(family)
        settings = (store.documents.settings_made, signature)
        # Another process may have saved while this one had the store closed.
        is_stale = layer is None or layer.saved.position != saved or settings != self._settings_seen[family]
        if layer is None or is_stale or self.head - layer.position > FOLLOWED_EVENTS:
            layer = self._caught_up(family, saved, self.head)
        elif layer.position < self.head:
            for rows, replaced in self._replayed(family, layer, store.events.streams(None, layer.position, self.head)):
                layer = layer.under(rows, replaced, self.head)
            layer = replace(layer, position=self.head)
            if self.head - saved > UNSAVED_EVENTS:
                layer = self._saved(family, layer)
        self._layers[family], self._settings_seen[family] = layer, settings
        return layer

    def _saved(self, family: Family, layer: Layer) -> Layer:
        """Move the layer's rows into the file, keeping those that they replace for the holders of earlier layers."""
        before, after = layer.saved, Saved(self._store, family, layer.position)
        displaced = {name: before.read(name, None, {"stream": layer.streams}) for name in layer.rows}
        self._store.derived.write(family.name, layer.rows, replacing=layer.streams, watermark=layer.position)
        before.successor = replace(layer, saved=after, rows=displaced)
        self._superseded.append(before)
        for old in self._superseded:
            if old.successor and self.head - old.successor.position > FOLLOWED_EVENTS:
                old.successor = None
        self._superseded = [old for old in self._superseded if old.successor]
        return Layer(after, layer.position)

    def _caught_up(self, family: Family, saved: int, head: int) -> Layer:
        """Bring the file up to date a chunk at a time, holding nothing in memory."""
        store, head = self._store, max(head, saved)
        layer, streams, is_new = Layer(Saved(store, family, head), head), [], False
        if not saved:
            nothing = store.events.of_streams(np.empty(0, np.uint64), list(dict.fromkeys(COLUMNS + family.columns)))
            store.derived.write(family.name, family.rows(replay_of(store, nothing)))
            # Then there is nothing to replace, unless a derived session comes up twice in one pass.
            is_new = not layer.read(family.roster, ["stream"]).height and not any(store.events.studies.values())
        if head > saved:
            streams.append(store.events.streams(None, saved, head))
        if store.documents.settings_made:
            streams += self._in_old_languages(family, layer)
        if streams:
            touched = pl.concat(streams).unique("stream", maintain_order=True) if len(streams) > 1 else streams[0]
            for rows, replaced in self._replayed(family, None, touched):
                store.derived.write(family.name, rows, replacing=None if is_new else replaced)
        if head > saved:
            store.derived.write(family.name, {}, watermark=head)
        return Layer(Saved(store, family, head), head)

    def _replayed(self, family: Family, layer: Layer | None, streams: pl.DataFrame) -> Iterator[tuple[Tables, Array]]:
        """New rows, with the streams whose rows they replace."""
        for rows, clients in each_replay(self._store, streams, family.rows, family.columns, unread=family.unread):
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


def _kept(store: Store) -> KeptTables:
    return store.kept("session tables", lambda: KeptTables(store))


def refresh_ahead(store: Store, family: Family) -> int:
    """Take a family one step nearer the log's end before anybody asks for it. Returns the position reached."""
    return _kept(store).step(family)


@contextmanager
def kept_tables(store: Store) -> Iterator[KeptTables]:
    """The kept tables, complete up to now. They do not change within the block."""
    kept = _kept(store)
    with kept.lock:
        if not kept.depth:
            kept.head = store.last_position
        kept.depth += 1
        try:
            yield kept
        finally:
            kept.depth -= 1
