"""A DuckDB file for the user's own SQL: writing one, and reading its records back."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl

from ..errors import OstensiveError
from .database import Database, quoted

ROWS_AT_ONCE = 100_000
_BYTES_AT_ONCE = 48_000_000


def _constant(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class ExportFile:
    """Times in it are UTC without a zone, because DuckDB would show others in the reader's own."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path)

    def create(self, table: str, like: pl.DataFrame, about: str, columns: Mapping[str, str]) -> None:
        comments = [
            f"COMMENT ON COLUMN {table}.{quoted([name])} IS {_constant(text)}" for name, text in columns.items()
        ]
        self._database.run(f"CREATE TABLE {table} AS FROM layout", layout=_zoneless(like.clear()))
        self._database.run(";".join([f"COMMENT ON TABLE {table} IS {_constant(about)}", *comments]))

    def add(self, table: str, rows: pl.DataFrame) -> None:
        self._database.insert(table, _zoneless(rows))

    def arrange_for_playing(self) -> None:
        """Tombstones, the last version of each document, then events in the order of replay."""
        in_session = "(type <> 'document' AND client_id IS NOT NULL OR session_id IS NOT NULL)"
        self._database.run(f"""
            CREATE OR REPLACE TABLE records AS FROM records
            WHERE {in_session} OR type = 'tombstone'
                OR rowid IN (SELECT max(rowid) FROM records WHERE NOT {in_session} GROUP BY type, collection, doc_id)
            ORDER BY type <> 'tombstone', {in_session}, "timestamp" NULLS FIRST, seq, log_arrival
        """)

    def close(self) -> None:
        self._database.run("CHECKPOINT")
        self._database.close()


def _zoneless(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col(pl.Datetime).dt.replace_time_zone(None))


def exported_records(path: Path, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[pl.DataFrame]:
    # The file may be a stranger's, so nothing defined in it may reach other files.
    config = {"enable_external_access": False, "autoinstall_known_extensions": False, "memory_limit": "1GB"}
    try:
        with closing(duckdb.connect(path, read_only=True, config=config)) as connection:  # pyright: ignore[reportArgumentType]
            connection.execute("SET enable_progress_bar = false")
            if not connection.execute("FROM duckdb_tables() WHERE table_name = 'records'").fetchall():
                raise OstensiveError("is a DuckDB file with no table `records`, so it is not one that `export` wrote.")
            steps = connection.execute("""
                SELECT rowid // 64 * 64, count(*), sum(coalesce(strlen(text), 0) + coalesce(strlen(attributes), 0))
                FROM records GROUP BY 1 ORDER BY 1
            """).fetchall()
            start, rows, size = 0, 0, 0
            for first, more_rows, more_bytes in steps:
                rows, size = rows + more_rows, size + more_bytes
                if rows >= rows_at_once or size >= _BYTES_AT_ONCE or first == steps[-1][0]:
                    sql = f"FROM records WHERE rowid >= {start} AND rowid < {first + 64}"
                    page = pl.DataFrame(connection.sql(sql))
                    yield page.with_columns(pl.col(pl.Datetime("us", None)).dt.replace_time_zone("UTC"))
                    start, rows, size = first + 64, 0, 0
    except duckdb.Error as error:
        raise OstensiveError(f"cannot be read as a DuckDB export ({str(error)[:200]}).") from None
