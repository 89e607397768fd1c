"""Import, replay and ranking.

The log is `workloads.events`: sessions of 20 events, each with 8 relevant documents of about 280 distinct terms. The
peers are timed on a sample of the same work and scaled. Ours runs in process unless the row says CLI. Listing
the sessions starts with no derived rows and includes writing them. Each figure is the median of three or five runs.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
from ostensive.app import Connection, connect
from ostensive.engine.replay.loading import each_replay

from .. import workloads
from ..harness import Comparison, command, timed, xapian
from ..peers.event_sourcing import seconds_per_event

EVENTS = {"small": 100_000, "large": 1_000_000}
DOCUMENTS = {"small": 5_000, "large": 50_000}


def bare_load(scratch: Path, log: Path, runs: int = 3) -> float:
    """DuckDB's `read_json` into a new file, with no validation."""
    path = scratch / "bare.duckdb"

    def load() -> None:
        with duckdb.connect(path) as connection:
            connection.execute("CREATE TABLE events AS SELECT * FROM read_json(?)", [str(log)])

    return timed(load, runs, before=lambda: path.unlink(missing_ok=True))


def eset_seconds(scratch: Path, documents: pl.DataFrame, events: pl.DataFrame) -> dict[str, float]:
    """Xapian's mean and median time to rank the terms of 300 of these sessions."""
    documents.select("text").write_csv(scratch / "texts.txt", include_header=False, quote_style="never")
    rows = pl.col("doc_id").str.slice(1).cast(pl.Int64)
    sets = events.filter(type="judgement").group_by("session_id", maintain_order=True).agg(rows).head(300)
    (scratch / "sets.json").write_text(json.dumps(sets["doc_id"].to_list()))
    return xapian("xapian_eset.py", scratch / "texts.txt", scratch / "sets.json", scratch / "xapian")


def replay_all(workspace: Connection) -> None:
    """Every session's iterations, term episodes and standing judgements, from the log, as the peer rebuilds them."""
    with workspace._store.opened() as store:
        streams = store.events.streams(None, 0, store.last_position)
        list(each_replay(store, streams, lambda replay: (replay.query_terms, replay.degrees(replay.marks.judged_row))))


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    count, data = EVENTS[size], scratch / "data"
    sessions = count // len(workloads.SESSION)
    log = workloads.write_events(scratch / "events.jsonl", count, collection=DOCUMENTS[size])

    def empty() -> None:
        shutil.rmtree(data, ignore_errors=True)

    work, peer = f"Import {count:,} events", bare_load(scratch, log)
    yield Comparison(work, timed(partial(_import, data, log, count), before=empty), "DuckDB `read_json`", peer, 0.4)
    script = f"import duckdb; duckdb.connect('{scratch}/cli.duckdb').sql(\"CREATE TABLE e AS FROM read_json('{log}')\")"
    peer = timed(lambda: _python(script), before=lambda: (scratch / "cli.duckdb").unlink(missing_ok=True))
    ours = timed(lambda: command("import", log, "--data", data), before=empty)
    yield Comparison(f"{work}, CLI", ours, "the same in a new process", peer, 0.4)

    workspace = connect(data)

    def discard_derived() -> None:
        workspace.close()
        (data / "derived.duckdb").unlink()

    def reopen() -> None:
        discard_derived()
        workspace.rejected()

    peer = statistics.median(seconds_per_event(scratch, 20_000)[1] for _ in range(3)) * count
    yield Comparison(
        f"Replay {sessions:,} sessions", timed(lambda: replay_all(workspace), 5), "`eventsourcing`", peer, 70
    )
    work = f"List {sessions:,} sessions, with replay and saving"
    yield Comparison(work, timed(workspace.sessions, 5, reopen), "`eventsourcing`", peer, 30)
    ours = timed(lambda: command("sessions", "--data", data, "--to", scratch / "out.parquet"), before=discard_derived)
    yield Comparison(f"{work}, CLI", ours, "`eventsourcing`", peer)

    documents = workloads.documents(DOCUMENTS[size])
    workspace.append(documents)
    workspace.terms("s0")
    eset = eset_seconds(scratch, documents, workloads.events(8_000, DOCUMENTS[size]))
    work, peer = f"Rank terms for {sessions:,} sessions, with replay", eset["mean"] * sessions
    yield Comparison(work, timed(lambda: workspace.terms(all=True)), "Xapian `get_eset`", peer, 60)
    workspace.close()
    ours = timed(lambda: command("terms", "--all", "--data", data, "--to", scratch / "out.parquet"))
    yield Comparison(f"{work}, CLI", ours, "Xapian `get_eset`", peer)

    names = [f"s{number}" for number in range(300)]
    ours = timed(lambda: [workspace.terms(name) for name in names], 5) / len(names)
    yield Comparison("Rank terms for one session, its state cached", ours, "Xapian `get_eset`", eset["mean"], 10)
    judgement = {"type": "judgement", "session_id": "s1", "doc_id": "d1", "grade": 5}
    ours = timed(lambda: workspace.terms("s1"), 31, lambda: workspace.append(judgement | {"timestamp": time.time()}))
    yield Comparison("Rank terms for one session after a new judgement", ours, "Xapian `get_eset`", eset["median"])
    workspace.close()
    yield _into_a_full_store(size, scratch)


def _into_a_full_store(size: str, scratch: Path) -> Comparison:
    """Ours and the peer take turns. Each of our runs imports new events, and the peer's file starts empty."""
    count, data, times = EVENTS[size], scratch / "full", []
    with connect(data) as workspace:
        for first in range(0, 10 * count, count):
            workspace.append(workloads.events(count, first=first))
    for first in range(10 * count, 15 * count, count):
        log = workloads.write_events(scratch / "more.jsonl", count, first)
        times.append((timed(partial(_import, data, log, count), 1), bare_load(scratch, log, 1)))
    ours, peer = map(statistics.median, zip(*times, strict=True))
    return Comparison(f"Import {count:,} events into {10 * count:,}", ours, "DuckDB `read_json`", peer, 0.6)


def _import(data: Path, log: Path, count: int) -> None:
    with connect(data) as workspace:
        assert workspace.import_files(log).accepted == count


def _python(script: str) -> None:
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
