"""Export and erasure, against DuckDB copying the same log with no checks.

The log is simulated events. Each export is compared with one `COPY events TO` in that format, and erasing one session
with copying the table into a new database file, which is the least that any real erasure has to do.
"""

from collections.abc import Iterator
from pathlib import Path

import duckdb
from ostensive.app import connect

from .. import workloads
from ..harness import Comparison, timed

EVENTS = {"small": 100_000, "large": 2_000_000}


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    count = EVENTS[size]
    with connect(scratch / "custody") as workspace:
        workspace.append(workloads.events(count))
        sessions = iter(workspace.sessions()["session_id"])
        ours = {
            "JSON Lines": timed(lambda: workspace.export(to=scratch / "ours.jsonl")),
            "Parquet": timed(lambda: workspace.export(to=scratch / "ours.parquet")),
            "forget": timed(lambda: workspace.forget(session=next(sessions))),
        }
    copy = scratch / "copy.duckdb"
    with duckdb.connect(scratch / "custody" / "log.duckdb") as log:
        for name, options in (("JSON Lines", "FORMAT json"), ("Parquet", "FORMAT parquet, COMPRESSION zstd")):
            sql = f"COPY events TO '{scratch / 'peer.out'}' ({options})"
            peer = timed(lambda sql=sql: log.execute(sql))
            yield Comparison(f"Export {count:,} events as {name}", ours[name], "DuckDB COPY", peer)
        sql = f"ATTACH '{copy}' AS copy; CREATE TABLE copy.events AS FROM events; DETACH copy"
        peer = timed(lambda: log.execute(sql), before=lambda: copy.unlink(missing_ok=True))
        yield Comparison(f"Forget a session among {count:,} events", ours["forget"], "DuckDB table copy", peer)
