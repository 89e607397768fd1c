"""The layout of the log file, and opening one."""

import secrets
import shutil
import uuid
from pathlib import Path

import duckdb

from ..errors import OstensiveError
from .database import Database

FORMAT_VERSION = 1
REWRITTEN_FILE = "rewritten.duckdb"

_SQL_TYPES = {
    "text": "VARCHAR",
    "choice": "VARCHAR",
    "integer": "BIGINT",
    "number": "DOUBLE",
    "flag": "BOOLEAN",
    "time": "TIMESTAMP",
    "list": "VARCHAR[]",
    "object": "VARCHAR",
}


def _record_columns(*types: str) -> str:
    from ...schemas.columns import rules

    kinds = {name: rule.kind for kind in types for name, rule in rules()[kind].items() if name != "if_absent"}
    return ", ".join(f'"{name}" {_SQL_TYPES[kind.value]}' for name, kind in kinds.items())


def create_log(path: Path, last_position: int = 0, last_arrival: int = 0) -> None:
    """Make an empty log whose positions and arrival keys start after the given ones."""
    from ...schemas import RECORDS

    # Made under another name, so that a crash cannot leave half a store.
    draft = path.with_suffix(".draft")
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    database = Database(draft)
    database.run(f"""
        BEGIN;
        CREATE TABLE store AS SELECT {FORMAT_VERSION} AS format_version, '{uuid.uuid4().hex}' AS store_id,
            '{uuid.uuid4().hex}' AS file_id, {last_position}::BIGINT AS last_position,
            {last_arrival}::BIGINT AS last_arrival, '{secrets.token_hex(32)}' AS pseudonym_key;
        CREATE TABLE events (position BIGINT, stream UBIGINT, id_high UBIGINT, id_low UBIGINT,
            {_record_columns(*(kind for kind in RECORDS if kind != "collection"))});
        CREATE TABLE documents (position BIGINT, revision BIGINT, doc_key UBIGINT, content_high UBIGINT,
            content_low UBIGINT, {_record_columns("document", "collection")});
        CREATE TABLE rejected (rejection_id UBIGINT, received TIMESTAMP, study VARCHAR, writer VARCHAR,
            origin VARCHAR, line BIGINT, field VARCHAR, reason VARCHAR, record VARCHAR);
        CREATE TABLE offsets (topic VARCHAR, partition BIGINT, next_offset BIGINT);
        CREATE TABLE tombstones (study VARCHAR, name VARCHAR, "timestamp" TIMESTAMP);
        CREATE TABLE orders (study VARCHAR, name VARCHAR, "timestamp" TIMESTAMP, own BOOLEAN);
        COMMIT;
    """)
    database.close()
    draft.replace(path)


def remove_unfinished_rewrite(directory: Path) -> None:
    for leftover in directory.glob(f"{Path(REWRITTEN_FILE).stem}.*"):
        leftover.unlink() if leftover.is_file() else shutil.rmtree(leftover)


def open_log(path: Path) -> Database:
    """Open the log, making it if there is none. One from a newer release is refused untouched."""
    # What a crash left behind holds copies of records, which erasure would not reach.
    remove_unfinished_rewrite(path.parent)
    shutil.rmtree(path.with_name(f"{path.name}.tmp"), ignore_errors=True)
    try:
        if not path.exists():
            create_log(path)
        database = Database(path)
    except duckdb.Error as error:
        raise OstensiveError(f"The store {path} cannot be opened: {error}") from error
    try:
        [(version,)] = database.run("SELECT format_version FROM store")
    except (duckdb.Error, ValueError):
        database.close()
        raise OstensiveError(f"{path} is not an Ostensive store.") from None
    if version > FORMAT_VERSION:
        database.close()
        raise OstensiveError(
            f"The store {path} was written by a newer release of Ostensive (format {version}; this release reads "
            f"up to {FORMAT_VERSION}). Upgrade Ostensive to open it."
        )
    return database
