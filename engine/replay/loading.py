"""Fetching whole sessions from the log, ready to replay."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from ..arrays import Array
from ..keys import keys_of
from ..notes import progress
from ..parallel import WORKERS, ahead
from ..store import Store
from ..store.ordinals import with_ranks
from .clients import UNKNOWN_CLIENT, assign_sessions, client_of
from .records import Records
from .replay import COLUMNS, Replay

CHUNK_EVENTS = 250_000

Done = TypeVar("Done")


def replay_of(store: Store, events: pl.DataFrame, earlier: Records | None = None) -> Replay:
    """`events` may continue those of an `earlier` replay."""
    records, collections = Records(with_ranks(store, events), earlier=earlier), store.documents
    return Replay.of(records, lambda name: collections.state(name).language())


def session_events(
    store: Store, study: str, session_ids: pl.Series, extra: Sequence[str] = (), arrived_by: int | None = None
) -> pl.DataFrame:
    """The records of these sessions, with the `extra` columns beside those that replay reads.

    Where sessions are derived, the column `horizon` has the latest arrival that a record's place depended on.
    """
    streams = keys_of(study, "session_id", session_ids)
    if not store.events.studies.get(study):
        return _arrived(store.events.of_streams(streams, _columns(extra)), arrived_by)
    columns = _columns([*extra, "client_id", "log_writer"])
    own = store.events.of_streams(streams, columns)
    events = _arrived(_circle(store, study, own, client_of(session_ids), columns), arrived_by)
    horizon = pl.col("log_arrival").max().over(pl.coalesce("client_id", "session_id"))
    events = assign_sessions(events.with_columns(horizon=horizon))
    events = events.filter(pl.col("session_id").is_in(session_ids.implode()))
    return events.with_columns(stream=keys_of(study, "session_id", events["session_id"]))


def _columns(extra: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*COLUMNS, *extra]))


def _arrived(events: pl.DataFrame, arrived_by: int | None) -> pl.DataFrame:
    return events if arrived_by is None else events.filter(pl.col("log_arrival") <= arrived_by)


def _circle(store: Store, study: str, seeds: pl.DataFrame, clients: pl.Series, columns: list[str]) -> pl.DataFrame:
    """The seeds, with every event that bears on which sessionless events belong with them or with these clients."""
    sessionless, clientless = pl.col("session_id").is_null(), pl.col("client_id").is_null()
    asked = pl.concat([clients, seeds["client_id"]])
    if len(asked := asked.filter(asked.str.starts_with(UNKNOWN_CLIENT))):
        joined = store.events.linked(study, "query_id", asked.str.strip_prefix(UNKNOWN_CLIENT), columns)
        seeds = pl.concat([seeds, joined])
    sharing = store.events.linked(study, "query_id", seeds.filter(clientless)["query_id"], ["session_id", "client_id"])
    clients = pl.concat([clients, seeds["client_id"], sharing.filter(sessionless)["client_id"]])
    theirs = store.events.linked(study, "client_id", clients, columns)
    anchors = store.events.linked(study, "query_id", theirs.filter(sessionless)["query_id"], columns).filter(clientless)
    circle = pl.concat([seeds, theirs, anchors])
    unknown = store.events.linked(study, "client_id", UNKNOWN_CLIENT + circle["query_id"].drop_nulls(), columns)
    return pl.concat([circle, unknown]).unique("position")


def sessions_touched(store: Store, study: str, streams: Array) -> tuple[pl.Series, Array]:
    """In a study with derived sessions: the sessions that events in these streams bear on, and their clients' keys."""
    columns = ["position", "type", "timestamp", "id_low", "session_id", "client_id", "query_id", "log_writer"]
    seeds = store.events.of_streams(streams, columns)
    events = assign_sessions(_circle(store, study, seeds, seeds["client_id"].clear(), columns))
    return events["session_id"].unique().sort(), keys_of(study, "client_id", events["client_id"].drop_nulls().unique())


def each_replay(
    store: Store,
    streams: pl.DataFrame,
    work: Callable[[Replay], Done],
    extra: Sequence[str] = (),
    what: str = "Replaying",
    unread: Sequence[str] = (),
) -> Iterator[tuple[Done, Array]]:
    """Run `work` over the sessions of `streams` (from `store.events.streams`), a bounded number at a time.

    Beside each result come the keys of the clients whose derived sessions it covers.
    """
    deriving = [study for study, sessionless in store.events.studies.items() if sessionless]

    columns = [name for name in _columns(extra) if name not in unread]

    def plans() -> Iterator[tuple[Callable[[], pl.DataFrame], Array, int]]:
        plain = streams.filter(~pl.col("study").is_in(deriving)) if deriving else streams
        for keys, size in _chunks(plain):
            yield lambda keys=keys: store.events.of_streams(keys, columns), np.empty(0, np.uint64), size
        for study in deriving:
            done: set[str] = set()
            done_clients: set[int] = set()
            for keys, size in _chunks(streams.filter(pl.col("study") == study)):
                session_ids, clients = sessions_touched(store, study, keys)
                ids = pl.Series([name for name in session_ids if name not in done], dtype=pl.String)
                clients = np.array([key for key in clients.tolist() if key not in done_clients], np.uint64)
                done.update(ids)
                done_clients.update(clients.tolist())
                yield lambda study=study, ids=ids: session_events(store, study, ids, extra), clients, size

    def run(plan: tuple[Callable[[], pl.DataFrame], Array, int]) -> tuple[Done, Array, int]:
        load, clients, size = plan
        return work(replay_of(store, load())), clients, size

    with progress(what, int(streams["events"].sum()), " events") as advance:
        for done, clients, size in ahead(run, plans()):
            yield done, clients
            advance(size)


def spare_workers(streams: pl.DataFrame) -> int:
    """Chunks are replayed side by side. With too few of them, the work on each can use this many threads."""
    return WORKERS // max(int(streams["events"].sum()) // CHUNK_EVENTS, 1)


def _chunks(streams: pl.DataFrame) -> Iterator[tuple[Array, int]]:
    keys, sizes = streams["stream"].to_numpy(), streams["events"].to_numpy()
    if len(keys):
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // CHUNK_EVENTS)) + 1
        for chunk, counts in zip(np.split(keys, cuts), np.split(sizes, cuts), strict=True):
            yield chunk, int(counts.sum())
