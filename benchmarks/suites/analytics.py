"""What the dashboard's pages ask of the engine, just after a new event, in a large store and in a small one.

Both stores hold the seeded workload: `large` sets 10 million events against 100,000, and `small` 300,000 against
30,000. Each page's operations run once off the clock. Then an event that changes their result is appended to a stored
session, and they are timed; the figure is the median of five such rounds. A ratio of 0.5 means twice as long.

The first overview after a restart is timed in a new process that has its modules imported, from opening the store to
the result, with the kept tables on disk. Its peer is a new process that opens the log with DuckDB and counts each
session's events.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ostensive.app import connect

from .. import workloads
from ..harness import Comparison, timed

EVENTS = {"small": (30_000, 300_000), "large": (100_000, 10_000_000)}
BATCH = 500_000

PAGES: dict[str, Callable[[Any], Any]] = {
    "overview": lambda log: (log.studies(), log.facets(), log.overview()),
    "finder": lambda log: log.find_sessions(where=["satisfaction>=2"], offset=100),
    "retention": lambda log: (log.retention(by="condition"), log.survival(by="condition"), log.retained_terms()),
    "comparison": lambda log: (log.compare("satisfaction"), log.distribution("satisfaction")),
    "correlates": lambda log: log.correlates(),
    "health": lambda log: log.health(),
}

_OVERVIEW = """
import sys, time
from ostensive.app import connect
import ostensive.engine.analytics.overview
started = time.perf_counter()
with connect(sys.argv[1]) as log:
    log.studies(), log.facets(), log.overview()
    print(time.perf_counter() - started)
"""
_GROUP_BY = """
import sys, time, duckdb, polars
started = time.perf_counter()
log = duckdb.connect(sys.argv[1] + "/log.duckdb", read_only=True)
polars.DataFrame(log.sql("SELECT study, session_id, count(*), min(timestamp), max(timestamp) FROM events GROUP BY ALL"))
print(time.perf_counter() - started)
"""


def _pages(directory: Path, events: int) -> dict[str, float]:
    numbers = count()
    with connect(directory) as log:
        for first in range(0, events, BATCH):
            log.append(workloads.events(min(BATCH, events - first), first=first))

        def arrive() -> None:
            number = next(numbers)
            session = {"session_id": f"s{number * 17}", "timestamp": "2027-01-01T00:00:00Z"}
            rating = {"type": "rating", "item": "satisfaction", "value": 2.5}
            log.append([session | {"type": "query", "text": f"late{number}"}, session | rating])

        seconds = {}
        for name, page in PAGES.items():
            page(log)
            seconds[name] = timed(lambda page=page: page(log), runs=5, before=arrive)
    return seconds


def _restarted(script: str, directory: Path) -> float:
    command = [sys.executable, "-c", script, directory]
    return sorted(float(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(3))[1]


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    few, many = EVENTS[size]
    small, large = (_pages(scratch / f"analytics-{events}", events) for events in (few, many))
    for name in PAGES:
        yield Comparison(
            f"Figures for the {name} page, {many:,} events", large[name], f"{few:,} events", small[name], 0.5
        )
    ours, peer = (_restarted(script, scratch / f"analytics-{many}") for script in (_OVERVIEW, _GROUP_BY))
    yield Comparison(f"First overview after a restart, {many:,} events", ours, "DuckDB GROUP BY session", peer, 1 / 3)
