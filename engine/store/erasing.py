"""Finding what is to be erased, and writing the log anew without it. DuckDB's DELETE leaves text in the file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from ..notes import progress
from .database import literal, quoted
from .extents import ROW_GROUP
from .format import REWRITTEN_FILE, create_log, remove_unfinished_rewrite
from .store import Store

_COPIED_AT_ONCE = 2 * ROW_GROUP


@dataclass
class Doomed:
    """What a rewrite leaves out. An event goes if any of the first three covers it."""

    positions: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.Int64))
    study: str | None = None
    """All of this study or, with `before`, only its older events."""
    before: datetime | None = None
    rejections: list[int] = field(default_factory=list)
    collections: list[str] = field(default_factory=list)
    signatures: list[int] = field(default_factory=list)
    """The positions of documents that stay in their collection, but no longer say who sent them."""

    def events(self) -> str:
        wholesale = "false" if self.study is None and self.before is None else _in_study(self.study)
        early = "true" if self.before is None else _earlier(self.before)
        return f"coalesce(position IN (SELECT position FROM doomed) OR ({wholesale} AND {early}), false)"

    def frame(self) -> pl.DataFrame:
        return self.positions.to_frame("position")


def _in_study(study: str | None) -> str:
    return "true" if study is None else f"study = {literal(study)}"


def _earlier(time: datetime) -> str:
    return f"""log_clock IS NULL AND "timestamp" < TIMESTAMP '{time.isoformat()}'"""


def tombstones(store: Store, study: str | None = None) -> pl.DataFrame:
    return store.log_file.frame(f"SELECT * FROM tombstones WHERE {_in_study(study)} ORDER BY ALL")


def add_tombstones(store: Store, rows: pl.DataFrame) -> None:
    # Using up a position tells other processes that what they hold in memory is out of date.
    store.log_file.run(f"UPDATE store SET last_position = {store.last_position + 1}")
    store.last_position += 1
    store.log_file.insert("tombstones", rows)


def orders(store: Store) -> pl.DataFrame:
    """The tombstones that a `forget` left: the store's `own`, or another server's in its Kafka group. Not imports'."""
    return store.log_file.frame("FROM orders")


def add_orders(store: Store, rows: pl.DataFrame) -> None:
    store.log_file.insert("orders", rows.with_columns(own=False))


def streams_naming(store: Store, study: str | None, column: str, value: str) -> pl.DataFrame:
    return store.log.frame(
        f"SELECT DISTINCT study, stream FROM events WHERE {_in_study(study)} AND {column} = {literal(value)}"
    )


def signed_documents(store: Store) -> pl.DataFrame:
    return store.log.frame(
        "SELECT position, study, user_id, client_id FROM documents WHERE coalesce(user_id, client_id) IS NOT NULL"
    )


def event_pages(store: Store, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    for within in _ranges(store):
        yield store.log.frame(f"SELECT {quoted(columns)} FROM events WHERE {within}")


def undated_before(store: Store, study: str | None, time: datetime, columns: Sequence[str]) -> pl.DataFrame:
    """Snippets with no time of their own, in sessions that began before `time`."""
    return store.log.frame(f"""
        SELECT {quoted(columns)} FROM events WHERE "timestamp" IS NULL
        AND stream IN (SELECT stream FROM events WHERE {_in_study(study)} AND {_earlier(time)})
    """)


def tally(store: Store, doomed: Doomed) -> pl.DataFrame:
    """For each study that loses any: how many `events` and `snippets` go, and the `latest` time among them."""
    return store.log.frame(
        f"""SELECT study, count(*) FILTER (type <> 'document') AS events,
                count(*) FILTER (type = 'document') AS snippets, max("timestamp") AS latest
            FROM events WHERE {doomed.events()} GROUP BY study ORDER BY study""",
        doomed=doomed.frame(),
    )


def collection_use(store: Store) -> pl.DataFrame:
    """Each `collection` with each `study` that has `searched` it or else has written to it."""
    return store.log.frame("""
        SELECT DISTINCT coalesce(collection, study) AS collection, study, true AS searched FROM events
        UNION ALL SELECT DISTINCT collection, study, false FROM documents
    """)


def _ranges(store: Store) -> list[str]:
    firsts = range(0, store.last_position + 1, _COPIED_AT_ONCE)
    return [f"position >= {first} AND position < {first + _COPIED_AT_ONCE}" for first in firsts]


def rewrite(store: Store, doomed: Doomed, kept_tombstones: pl.DataFrame, made: pl.DataFrame) -> None:
    """The old log stands untouched until one rename replaces it. The caller is `alone` in the store."""
    path, log = store.directory / REWRITTEN_FILE, store.log_file
    store.staging.settle()
    try:
        create_log(path, store.last_position, store.last_arrival)
        log.run(f"ATTACH '{str(path).replace(chr(39), chr(39) * 2)}' AS fresh")
        try:
            _copy(store, doomed)
            log.insert("fresh.tombstones", kept_tombstones)
            log.run(
                """INSERT INTO fresh.orders FROM (FROM orders UNION SELECT *, true FROM made)
                    SEMI JOIN fresh.tombstones USING (study, name)""",
                made=made,
            )
            log.run("CHECKPOINT fresh")
        finally:
            log.run("DETACH fresh")
        store.staging.close()
        # A write-ahead log that outlived the old file would be replayed into the new one.
        log.run("CHECKPOINT")
        store.replace_log(path)
    finally:
        remove_unfinished_rewrite(store.directory)
    if os.name == "posix":
        directory = os.open(store.directory, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)


def _copy(store: Store, doomed: Doomed) -> None:
    log = store.log_file
    unsigned = ", ".join(
        f"CASE WHEN position NOT IN (SELECT position FROM signed) THEN {name} END AS {name}"
        for name in ("user_id", "client_id")
    )
    with progress("Rewriting the log", store.last_position, " records") as advance:
        for within in _ranges(store):
            # Finding a session quickly depends on rows lying in the order of their positions.
            log.run(
                f"INSERT INTO fresh.events FROM events WHERE {within} AND NOT {doomed.events()} ORDER BY position",
                doomed=doomed.frame(),
            )
            log.run(
                f"""INSERT INTO fresh.documents SELECT * REPLACE ({unsigned}) FROM documents
                    WHERE {within} AND collection NOT IN (SELECT name FROM dropped) ORDER BY position""",
                signed=pl.DataFrame({"position": doomed.signatures}, {"position": pl.Int64}),
                dropped=pl.DataFrame({"name": doomed.collections}, {"name": pl.String}),
            )
            advance(_COPIED_AT_ONCE)
    log.run(
        "INSERT INTO fresh.rejected FROM rejected ANTI JOIN doomed USING (rejection_id)",
        doomed=pl.DataFrame({"rejection_id": doomed.rejections}, {"rejection_id": pl.UInt64}),
    )
    log.run("INSERT INTO fresh.offsets FROM offsets")
    [(key,)] = log.run("SELECT pseudonym_key FROM store")
    log.run(f"UPDATE fresh.store SET store_id = {literal(store.store_id)}, pseudonym_key = {literal(key)}")
