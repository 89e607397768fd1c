"""Frames into and out of an open DuckDB database."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from ..arrays import Array
from ..errors import OstensiveError

INLINE_KEYS = 64
_KEPT_CACHE = 8_000_000
# A commit that the disk has no room for fails as a transaction.
_OUT_OF_MEANS = (duckdb.IOException, duckdb.OutOfMemoryException, duckdb.FatalException, duckdb.TransactionException)


class _ArrowStream:
    """Shows DuckDB only a frame's Arrow stream, which spares it importing PyArrow and pandas."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__()


def literal(text: str) -> str:
    """Text as an SQL expression. Hexadecimal leaves nothing to escape."""
    return f"decode(unhex('{text.encode(errors='replace').hex()}'))"


def among(column: str, keys: Array) -> tuple[str, dict[str, pl.DataFrame]]:
    """A condition that an integer column is one of `keys`, and the frames that the condition refers to."""
    if len(keys) == 0:
        return "false", {}
    if len(keys) <= INLINE_KEYS:
        kind = "UBIGINT" if keys.dtype.kind == "u" else "BIGINT"
        return f"{column} IN ({', '.join(f'{key}::{kind}' for key in keys.tolist())})", {}
    return f"{column} IN (SELECT key FROM {column}_keys)", {f"{column}_keys": pl.DataFrame({"key": keys})}


def quoted(names: Sequence[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


class Database:
    """One DuckDB file. Each thread gets its own cursor, and so its own transaction."""

    def __init__(self, path: Path, durable: bool = True) -> None:
        """If not `durable`, a crash takes the file back to its last checkpoint, and commits cost much less."""
        self._memory = os.environ.get("OSTENSIVE_DUCKDB_MEMORY", "1GB")
        self._setup = "SET enable_progress_bar = false"
        self._connection = duckdb.connect(
            path if durable else ":memory:",
            config={
                "memory_limit": self._memory,
                "autoinstall_known_extensions": False,
                "temp_directory": f"{path}.tmp",
            },
        )
        if not durable:
            name = str(path).replace("'", "''")
            self._connection.execute(f"ATTACH '{name}' AS attached (RECOVERY_MODE no_wal_writes)")
            self._connection.execute("SET checkpoint_threshold = '1TB'")
            self._setup += "; USE attached"
        self._local = threading.local()
        self._extended: dict[str, tuple[str, pl.DataFrame]] = {}

    def apart(self, **extended: tuple[str, pl.DataFrame]) -> "Database":
        """The same file, with other cursors, and so outside any transaction begun through this object.

        A keyword makes a table read as those of its rows that meet a condition, followed by a frame's.
        """
        other = copy(self)
        other._local, other._extended = threading.local(), extended
        return other

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _cursor(self, frames: dict[str, pl.DataFrame]) -> Iterator[duckdb.DuckDBPyConnection]:
        if not hasattr(self._local, "cursor"):
            self._local.cursor = self._connection.cursor()
            self._local.cursor.execute(self._setup)
            for table, (condition, rows) in self._extended.items():
                [(catalog,)] = self._local.cursor.execute("SELECT current_database()").fetchall()
                self._local.cursor.register(f"more_{table}", _ArrowStream(rows)).execute(f"""
                    CREATE TEMPORARY VIEW {table} AS
                    FROM {quoted([catalog])}.main.{table} WHERE {condition} UNION ALL BY NAME FROM more_{table}
                """)
        cursor = self._local.cursor
        try:
            for name, frame in frames.items():
                cursor.register(name, _ArrowStream(frame))
            yield cursor
            for name in frames:
                cursor.unregister(name)
        except _OUT_OF_MEANS as error:
            raise OstensiveError(f"The store could not do this: {error}") from error

    def run(self, sql: str, *values: bytes, **frames: pl.DataFrame) -> list[tuple[Any, ...]]:
        """Run a statement, in which each `?` is one of the values and each keyword names a frame. Returns its rows."""
        with self._cursor(frames) as cursor:
            return cursor.execute(sql, values or None).fetchall()

    def frame(self, sql: str, **frames: pl.DataFrame) -> pl.DataFrame:
        with self._cursor(frames) as cursor:
            return pl.DataFrame(cursor.sql(sql))

    def insert(self, table: str, frame: pl.DataFrame) -> None:
        """Add rows. Columns that the frame lacks are null."""
        if frame.height:
            # DuckDB finds this variable by its name, which spares each commit making and dropping a view.
            incoming = _ArrowStream(frame)  # noqa: F841
            with self._cursor({}) as cursor:
                cursor.execute(f"INSERT INTO {table} ({quoted(frame.columns)}) SELECT * FROM incoming").fetchall()

    def checkpoint(self) -> bool:
        """Write everything into the file itself. False if that has to wait, as while another thread is writing."""
        try:
            self.run("CHECKPOINT")
        except OstensiveError:
            return False
        return True

    def drop_cache(self) -> None:
        """Free the blocks that DuckDB keeps from the file until it reaches its limit. Nothing else may be running."""
        [(needed,)] = self.run("SELECT sum(memory_usage_bytes) FROM duckdb_memory() WHERE tag <> 'BASE_TABLE'")
        try:
            # Blocks of the file are the first to go when the limit falls.
            with suppress(OstensiveError):
                self.run(f"SET memory_limit = '{needed + _KEPT_CACHE}B'")
        finally:
            self.run(f"SET memory_limit = {literal(self._memory)}")

    def tables(self) -> set[str]:
        return {name for (name,) in self.run("SELECT table_name FROM duckdb_tables()")}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything that this thread does in the block is committed, and synced, together or not at all."""
        self.run("BEGIN")
        try:
            yield
        except BaseException:
            self.run("ROLLBACK")
            raise
        self.run("COMMIT")
