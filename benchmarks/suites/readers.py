"""Reading files.

A mapped CSV and our own CSV are imported into an empty store, in this process, beside DuckDB's `read_csv` loading the
same file into a table of an empty database file, with no checks, ids or de-duplication.

Growth: each reader imports a log and one ten times as large. The "peer" is ten times the small log's time, so a ratio
of 1 is linear, and the target of 0.83 is twelve times as long.
"""

import gzip
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import polars as pl
from ostensive.app import connect
from ostensive.engine.notes import listening
from ostensive.engine.tables import flattened

from .. import workloads
from ..harness import Comparison, timed

MAPPING = """
[fields]
session_id = "visit"
user_id = "participant"
condition = "system"
timestamp = "time"

[[event]]
when = { action = "search" }
type = "query"
text = "query"

[[event]]
when = { action = "open" }
type = "click"
doc_id = "document"
rank = { column = "position", counts_from = 0 }

[[event]]
when = { action = "mark" }
type = "judgement"
doc_id = "document"
grade = "relevance"

[[event]]
otherwise = true
type = "custom"
name = "action"
"""
ORDERED = MAPPING.replace('session_id = "visit"\n', "").replace('type = "query"', 'type = "query"\non_change = "query"')
ORDERED += "\n[sessions]\ngap_minutes = 30\n"


def foreign(events: pl.DataFrame) -> pl.DataFrame:
    return events.select(
        visit="session_id",
        participant="user_id",
        system="condition",
        time="timestamp",
        action=pl.col("type").replace({"query": "search", "click": "open", "judgement": "mark"}),
        query="text",
        document="doc_id",
        position=pl.col("rank") - 1,
        relevance="grade",
    )


def _session_xml(events: pl.DataFrame) -> str:
    results = "".join(
        f'<result rank="{rank}"><id>{{0}}-{rank}</id><title>{{1}}</title><snippet>{{1}}</snippet></result>'
        for rank in range(1, 9)
    )
    session = (
        f'<session num="{{0}}"><interaction starttime="1"><query>{{1}}</query><results>{results}</results>'
        '<clicked><click starttime="2" endtime="9"><rank>1</rank></click></clicked></interaction></session>\n'
    )
    texts = events["text"].drop_nulls().head(events.height // 20)
    return f"<sessiontrack2013>{''.join(session.format(*each) for each in enumerate(texts))}</sessiontrack2013>"


def _logui(events: pl.DataFrame) -> pl.DataFrame:
    return events.select(
        eventType=pl.lit("interactionEvent"),
        eventDetails=pl.struct(type=pl.lit("click"), name="type"),
        sessionID="session_id",
        timestamps=pl.struct(eventTimestamp="timestamp"),
        applicationSpecificData=pl.struct(userID="user_id"),
    )


def _lines(events: pl.DataFrame) -> bytes:
    return "\n".join(workloads.json_lines(events)).encode()


WRITERS: dict[str, tuple[Callable[[pl.DataFrame, Path], object], str | None]] = {
    "JSON Lines": (lambda events, path: path.write_bytes(_lines(events)), None),
    "gzipped JSON Lines": (lambda events, path: path.write_bytes(gzip.compress(_lines(events), 1)), None),
    "a JSON array": (lambda events, path: path.write_bytes(b"[" + _lines(events).replace(b"\n", b",\n") + b"]"), None),
    "CSV": (lambda events, path: flattened(events).write_csv(path), None),
    "Parquet": (lambda events, path: events.write_parquet(path), None),
    "session XML": (lambda events, path: path.write_text(_session_xml(events)), None),
    "LogUI": (lambda events, path: _logui(events).write_json(path), None),
    "mapped CSV": (lambda events, path: foreign(events).write_csv(path), MAPPING),
    "mapped JSON Lines": (lambda events, path: foreign(events).write_ndjson(path), MAPPING),
    "mapped CSV, cut into sessions": (lambda events, path: foreign(events).write_csv(path), ORDERED),
}


def _imported(scratch: Path, name: str, events: pl.DataFrame, runs: int) -> float:
    write, mapping = WRITERS[name]
    write(events, scratch / "log")
    (scratch / "mapping.toml").write_text(mapping or "")

    def work() -> None:
        with connect(scratch / "store") as workspace, listening(lambda _: None):
            summary = workspace.import_files(scratch / "log", mapping=mapping and scratch / "mapping.toml")
        assert summary.accepted > 0.99 * events.height and not summary.rejected, summary

    return timed(work, runs, before=lambda: shutil.rmtree(scratch / "store", ignore_errors=True))


def beside_duckdb(count: int, scratch: Path) -> Iterator[Comparison]:
    def load() -> None:
        with duckdb.connect(scratch / "peer.duckdb") as database:
            database.execute("CREATE TABLE events AS FROM read_csv(?)", [str(scratch / "log")])

    events = workloads.events(count)
    for name, target in (("mapped CSV", 1 / 3), ("CSV", None)):
        ours = _imported(scratch, name, events, 3)
        peer = timed(load, before=lambda: (scratch / "peer.duckdb").unlink(missing_ok=True))
        yield Comparison(
            f"Import {count:,} events from {name}", ours, "DuckDB read_csv", peer, target and round(target, 2)
        )


def growth(count: int, scratch: Path) -> Iterator[Comparison]:
    small, large = workloads.events(count // 10), workloads.events(count)
    for name in WRITERS:
        tenth = _imported(scratch, name, small, 3)
        ours = _imported(scratch, name, large, 1)
        yield Comparison(f"Import {count:,} events from {name}", ours, "10 times a tenth of them", 10 * tenth, 0.83)


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    yield from beside_duckdb(100_000 if size == "small" else 2_000_000, scratch)
    yield from growth(30_000 if size == "small" else 500_000, scratch)
