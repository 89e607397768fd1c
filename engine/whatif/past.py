"""The collection as far as it was known at each moment of a study."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..feedback.known import Known
from ..feedback.reformulations import spans_of
from ..replay.replay import Replay
from ..store import Store
from ..store.chronology import document_chronology, latest_real_time
from ..text.index import Snapshot, collection_at

MAX_STATES = 10_000
"""A collection that grew more often than this is followed in so many steps, each rounded towards the past."""
_ALWAYS = np.iinfo(np.int64).min


@dataclass(frozen=True)
class _Earlier(Snapshot):
    """Has only the rows whose place in the order of becoming known is below `known`."""

    places: Array
    known: int

    def rows_of(self, doc_ids: list[str]) -> Array:
        rows = super().rows_of(doc_ids)
        while (later := (rows >= 0) & (self.places[rows] >= self.known)).any():
            rows[later] = self.index.previous_row.values[rows[later]]
        return np.where(self.index.has_text.values[rows], rows, -1)


class Timeline:
    """A document that the log itself brought is known from when it was first shown. In a collection that was being
    kept while the study ran, the others are known from their arrival. One that was loaded afterwards stands for the
    search engine's index, and is known throughout."""

    def __init__(self, store: Store, study: str, name: str) -> None:
        self.latest = latest = collection_at(store, name)
        size, index = latest.statistics.revision, latest.index
        dates = document_chronology(store, study, name, size).filter(index.is_document.values[:size])
        rows, previous = np.flatnonzero(index.is_document.values[:size]), index.previous_row.values[:size]
        arrived, shown = dates["arrived"].to_numpy(), dates["shown"].fill_null(_ALWAYS).to_numpy()
        from_log = (shown != _ALWAYS) & (previous[rows] < 0)
        kept_since = int(arrived[~from_log].min()) if not from_log.all() else None
        self._live_since = kept_since if kept_since and kept_since < (latest_real_time(store, study) or 0) else None
        since = np.full(size, _ALWAYS)
        since[rows] = np.where(from_log, shown, arrived if self._live_since else _ALWAYS)
        for row in np.flatnonzero(previous >= 0)[::-1].tolist():
            since[previous[row]] = min(since[previous[row]], since[row])
        self._order = rows[np.argsort(since[rows], kind="stable")]
        self._since, self._places = since[self._order], np.zeros(size, np.int64)
        self._places[self._order] = np.arange(len(rows))

    def known_at(self, moments: Array) -> Array:
        """How many rows were known at each moment."""
        total, always = len(self._since), int(np.searchsorted(self._since, _ALWAYS, "right"))
        known = np.searchsorted(self._since, moments, "right")
        known -= np.where(known < total, (known - always) % (1 + (total - always) // MAX_STATES), 0)
        # Sessions from before a live collection began were loaded after the fact, and it is all that they have.
        return np.where(moments < self._live_since, total, known) if self._live_since else known

    def snapshots(self, descending: list[int]) -> Iterator[Snapshot]:
        latest, held = self.latest, len(self._order)
        index, statistics = latest.index, latest.statistics
        for known in descending:
            if known == len(self._order):
                yield latest
                continue
            leaving = self._order[known:held]
            returning = index.previous_row.values[leaving]
            returning = returning[returning >= 0]
            statistics, held = (
                statistics.changed(statistics.revision, returning, leaving, latest.bags, index.vocabulary),
                known,
            )
            yield _Earlier(index, latest.bags, statistics, self._places, known)


@dataclass(frozen=True)
class KnownThen(Known):
    """Each session is ranked against the collection as it was known at the session's last record."""

    _timelines: dict[str, Timeline] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def collections(self, replay: Replay) -> Iterator[tuple[Array, Snapshot]]:
        for name, sessions in replay.collections:
            with self._lock:
                if name not in self._timelines:
                    self._timelines[name] = Timeline(self.store, replay.names["study"][0], name)
            timeline = self._timelines[name]
            known = timeline.known_at(spans_of(replay)[1][sessions])
            states = np.unique(known)[::-1].tolist()
            for state, snapshot in zip(states, timeline.snapshots(states), strict=True):
                yield sessions[known == state], snapshot
