"""Writing exported records to the caller's file."""

import gzip
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from ..engine import OstensiveError
from ..engine.custody.exporting import as_records
from ..engine.parallel import ahead
from ..schemas.columns import field_named

SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet", ".duckdb": "duckdb", ".db": "duckdb"}


def format_of(to: Path) -> str:
    name = to.name.lower()
    if str(to) == "-" or name.endswith((".jsonl.gz", ".ndjson.gz")):
        return "jsonl"
    if (suffix := Path(name).suffix) not in SUFFIXES:
        raise OstensiveError(f"{to}: --to needs a file ending in .jsonl, .jsonl.gz, .parquet or .duckdb, or else -.")
    return SUFFIXES[suffix]


@contextmanager
def _replacing(to: Path) -> Iterator[Path]:
    """A path whose file takes the place of `to` once it is whole, so that a failure spares the last backup."""
    if to.is_dir() or not to.parent.is_dir():
        raise OstensiveError(f"{to} is a folder." if to.is_dir() else f"{to}: there is no folder {to.parent}.")
    with tempfile.TemporaryDirectory(prefix=".export-", dir=to.parent) as scratch:
        yield (draft := Path(scratch) / "export.part")
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        # DuckDB would replay an earlier file's write-ahead log into the new one.
        to.with_name(f"{to.name}.wal").unlink(missing_ok=True)
        draft.replace(to)


def write_lines(to: Path, write: Callable[[IO[bytes] | gzip.GzipFile], Any]) -> None:
    if str(to) == "-":
        write(sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    packed = to.suffix.lower() == ".gz"
    with _replacing(to) as draft, draft.open("wb") as file:
        if not packed:
            write(file)
            return
        with gzip.GzipFile(to.name, "wb", 3, file) as compressed:
            write(compressed)


def json_lines(records: pl.DataFrame) -> pl.Series:
    """Each record as JSON, with no absent fields and with its attributes as an object."""
    fields = records.drop("attributes", strict=False).select("type", pl.exclude("type"))
    fields = fields.with_columns(pl.col(pl.Datetime).dt.replace_time_zone(None).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))
    # Within a JSON string every quote has a backslash before it, so these match only whole members.
    absent = [f',"{cells.name}":null' for cells in fields if cells.null_count()]
    lines = pl.struct(pl.all()).struct.json_encode()
    lines = fields.select(lines.str.replace_many(absent, [""]) if absent else lines).to_series()
    if "attributes" not in records.columns:
        return lines
    return (lines.str.head(-1) + ',"attributes":' + records["attributes"] + "}").fill_null(lines)


def _block(records: pl.DataFrame) -> bytes:
    return json_lines(records).to_frame().write_csv(include_header=False, quote_style="never").encode()


def write_records(pages: Iterable[pl.DataFrame], to: Path) -> None:
    kind = format_of(to)
    if kind == "jsonl":
        write_lines(to, lambda file: [file.write(block) for block in ahead(_block, pages)])
        return
    with _replacing(to) as draft:
        if kind == "parquet":
            _write_parquet(pages, draft)
        else:
            from ..engine.custody.sql_tables import write_tables

            write_tables(pages, draft, draft.with_name("store"))


def _write_parquet(pages: Iterable[pl.DataFrame], path: Path) -> None:
    import pyarrow.parquet

    from ..engine.tables import in_utc

    def table(records: pl.DataFrame) -> Any:
        return in_utc(as_records(records)).to_arrow(compat_level=pl.CompatLevel.oldest())

    schema = table(pl.DataFrame({"type": []}, {"type": pl.String})).schema
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for part in ahead(table, pages):
            writer.write_table(part)


def mendable(record: str, study: str) -> bytes:
    """A rejected record as one line, which names its study so that it goes back there."""
    try:
        members = json.loads(record)
    except (ValueError, RecursionError):
        members = None
    line = record.strip().replace("\r", " ").replace("\n", " ")
    named = any(field_named(key) == "study" for key in members) if isinstance(members, dict) else '"study"' in line
    if line.startswith("{") and members != {} and not named:
        line = f'{{"study":{json.dumps(study, ensure_ascii=False)},{line[1:]}'
    return f"{line}\n".encode()
