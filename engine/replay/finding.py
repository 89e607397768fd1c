"""Finding the one study or session that a request means."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from ..arrays import Array
from ..errors import NotFound, OstensiveError, unknown
from ..keys import keys_of
from ..store import Store
from ..store.ordinals import zero_based
from .codes import SNIPPET
from .loading import replay_of, session_events, sessions_touched
from .replay import Replay

KEPT_SESSIONS = 512
KEPT_RECORDS = 500_000


def check_study(store: Store, study: str | None) -> None:
    if study is not None and study not in store.events.studies:
        raise unknown("study", study, sorted(store.events.studies), "studies")


def one_study(store: Store, study: str | None) -> str:
    """The study named, or the only one there is. Studies are never pooled."""
    check_study(store, study)
    names = [study] if study else sorted(store.events.studies)
    if not names:
        raise NotFound(f"There are no sessions in {store.directory} yet. Add some with `ostensive import FILE`.")
    if len(names) > 1:
        raise OstensiveError(f"There are several studies, so name one with --study: {', '.join(names[:100])}.")
    return names[0]


class _Recent:
    """The replays last asked for, so that a live session is replayed once for each change and not for each request."""

    def __init__(self) -> None:
        self._replays: OrderedDict[Hashable, tuple[Hashable, Replay]] = OrderedDict()
        self._records = 0
        self._lock = threading.Lock()

    def get(self, name: Hashable) -> tuple[Hashable, Replay | None]:
        with self._lock:
            if name in self._replays:
                self._replays.move_to_end(name)
            return self._replays.get(name, (None, None))

    def put(self, name: Hashable, version: Hashable, replay: Replay) -> None:
        with self._lock:
            if name in self._replays:
                self._records -= self._replays.pop(name)[1].events.height
            self._replays[name] = (version, replay)
            self._records += replay.events.height
            while len(self._replays) > KEPT_SESSIONS or (self._records > KEPT_RECORDS and len(self._replays) > 1):
                self._records -= self._replays.popitem(last=False)[1][1].events.height


@lru_cache(maxsize=4096)
def _streams(studies: tuple[str, ...], session_id: str) -> Array:
    return keys_of(pl.Series(studies, dtype=pl.String), "session_id", pl.Series([session_id] * len(studies)))


def find_session(
    store: Store, session_id: str, study: str | None, extra: Sequence[str] = (), arrived_by: int | None = None
) -> Replay:
    """The replay of one whole session. Without a study, the id must occur in exactly one."""
    check_study(store, study)
    session_id = str(session_id).encode(errors="replace").decode()
    studies = store.events.studies
    names = (study,) if study else tuple(studies)
    streams = _streams(names, session_id)
    recent = store.kept("recent sessions", _Recent)
    found: dict[str, Replay] = {}
    stored = store.events.has(streams) if len(names) > 1 else [True] * len(names)
    for place, name in enumerate(names):
        if not stored[place] and not studies[name]:
            continue
        newest = store.last_position if studies[name] else store.events.last_position_of(streams[place : place + 1])
        if not newest:
            continue
        # Ranks shift when an application turns out to count its positions from 0.
        key = (name, session_id, tuple(extra), arrived_by, "ordinal" in extra and zero_based(store))
        version = (newest, store.documents.settings_made)
        held, replay = recent.get(key)
        if replay is None or held != version:
            if replay is None or studies[name] or arrived_by is not None:
                replay = replay_of(store, session_events(store, name, pl.Series([session_id]), extra, arrived_by))
            else:
                replay = replay_of(store, store.events.continued(replay.events.source, streams[place]), replay.events)
            recent.put(key, version, replay)
        if len(replay):
            found[name] = replay
    if len(found) > 1:
        raise OstensiveError(
            f"Several studies have a session {session_id!r}, so name one with --study: {', '.join(sorted(found))}."
        )
    if not found:
        raise unknown("session", session_id, _some_session_ids(store, study))
    return next(iter(found.values()))


def _some_session_ids(store: Store, study: str | None) -> list[str]:
    ids = store.events.some_session_ids(study, 5_000)
    for name, deriving in store.events.studies.items():
        if deriving and study in (None, name) and len(ids) < 5_000:
            streams = store.events.streams(name, 0, store.last_position)["stream"].head(500).to_numpy()
            ids += sessions_touched(store, name, streams)[0].to_list()
    return sorted(set(ids))


def event_count(session: Replay) -> int:
    return int(np.count_nonzero(session.kinds != SNIPPET))


def as_of(session: Replay, at: int | None) -> Replay:
    """One session after its first `at` events."""
    if at is None:
        return session
    events = event_count(session)
    if not 0 <= at <= events:
        raise OstensiveError(f"--at should be from 0 to {events}, the number of events in this session, not {at}.")
    return session if at == events else session.prefixes(np.array([0]), np.array([session.records_through(0, at)]))
