"""Tables computed from the log. They live in their own file, which can be deleted at any time between runs."""

import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl

from ..arrays import Array
from .database import Database, among, literal, quoted

CHECKPOINT_BYTES = 128_000_000


class Derived:
    """Each family of tables has a signature, which names the code that made it, and a watermark in the log."""

    def __init__(self, path: Path, file_id: str, last_position: int) -> None:
        self.folder = path.with_name(f"{path.name}.files")
        """For derived data that suits no table. It goes whenever the database does."""
        database = None
        try:
            database = Database(path, durable=False)
            usable = database.run("SELECT file_id FROM source") == [(file_id,)]
            marks = database.run("SELECT family, signature, position FROM watermarks")
        except duckdb.Error:
            usable, marks = False, []
        # A watermark beyond the log means that the log was put back from a backup.
        if database is None or not usable or any(position > last_position for *_, position in marks):
            if database:
                database.close()
            for stale in (path, path.with_name(f"{path.name}.wal")):
                stale.unlink(missing_ok=True)
            if self.folder.exists():
                shutil.rmtree(self.folder)
            database, marks = Database(path, durable=False), []
            database.run(f"""
                BEGIN;
                CREATE TABLE source AS SELECT '{file_id}' AS file_id;
                CREATE TABLE watermarks (family VARCHAR, signature VARCHAR, position BIGINT);
                COMMIT;
            """)
        self.database = database
        self.is_new = not marks
        self._marks = {family: (signature, position) for family, signature, position in marks}
        self._tables = database.tables()
        self._creating = threading.RLock()
        self._unsaved_bytes = 0

    def close(self) -> None:
        self.database.close()

    def watermark(self, family: str, signature: str) -> int:
        """The position up to which the family is complete. Tables that other code made are dropped first."""
        with self._creating:
            if self._marks.get(family, ("", 0))[0] != signature:
                with self.database.transaction():
                    for table in [table for table in self._tables if table.startswith(f"{family}_")]:
                        self.database.run(f"DROP TABLE {table}")
                    self.database.run(f"DELETE FROM watermarks WHERE family = '{family}'")
                    self.database.run(f"INSERT INTO watermarks VALUES ('{family}', {literal(signature)}, 0)")
                self._marks[family] = (signature, 0)
                self._tables = self.database.tables()
            return self._marks[family][1]

    def built_on(self, position: int) -> None:
        """Note that the folder reflects the log up to here, so that it goes if an older log is put back."""
        self.watermark("files", "1")
        with self._creating:
            self.write("files", {}, watermark=position)

    def ensure(self, table: str, like: pl.DataFrame) -> None:
        """Make the table, with the frame's columns, if it is not there. Its name starts with its family's."""
        with self._creating:
            if table not in self._tables:
                self.database.run(f"CREATE TABLE {table} AS SELECT * FROM layout", layout=like.clear())
                self._tables.add(table)

    @contextmanager
    def _updating(self, family: str, watermark: int | None) -> Iterator[None]:
        with self.database.transaction():
            yield
            if watermark is not None:
                self.database.run(f"UPDATE watermarks SET position = {watermark} WHERE family = '{family}'")
        if watermark is not None:
            self._marks[family] = (self._marks[family][0], watermark)

    def write(
        self,
        family: str,
        tables: Mapping[str, pl.DataFrame],
        replacing: Array | None = None,
        watermark: int | None = None,
    ) -> None:
        """In one commit: remove the rows of the streams in `replacing`, add these rows and move the watermark."""
        for name, rows in tables.items():
            self.ensure(f"{family}_{name}", rows)
        with self._updating(family, watermark):
            for name, rows in tables.items():
                if replacing is not None:
                    condition, frames = among("stream", replacing)
                    self.database.run(f"DELETE FROM {family}_{name} WHERE {condition}", **frames)
                self.database.insert(f"{family}_{name}", rows)
        self._unsaved_bytes += sum(rows.estimated_size() for rows in tables.values())
        if self._unsaved_bytes > CHECKPOINT_BYTES:
            self.save()

    def save(self) -> None:
        """Make what has been written so far survive a crash. Closing does this too."""
        if self._unsaved_bytes and self.database.checkpoint():
            self._unsaved_bytes = 0

    def read(
        self, table: str, columns: Sequence[str] | None = None, **equal: str | int | Array | None
    ) -> pl.DataFrame | None:
        """The rows whose columns have these values (or one of an array of them); None if there is no such table."""
        if table not in self._tables:
            return None
        conditions, frames = ["true"], {}
        for column, value in equal.items():
            if isinstance(value, str | int):
                conditions.append(f"{column} = {literal(value) if isinstance(value, str) else value}")
            elif value is not None:
                condition, more = among(column, value)
                conditions.append(condition)
                frames |= more
        selected = quoted(columns) if columns else "*"
        return self.database.frame(f"SELECT {selected} FROM {table} WHERE {' AND '.join(conditions)}", **frames)
