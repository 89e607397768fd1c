"""python -m benchmarks.scale [MILLIONS] [DOCUMENTS]: time and peak memory as one store grows.

Simulated events are imported from Parquet, ten million to a file, each step by the CLI in a new process. The store is
replayed and opened in the dashboard once at ten million events with a tenth of the documents, and again at full size.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from playwright.sync_api import sync_playwright

from tests.dashboard.browsing import Tab
from tests.serving import Server

from . import workloads
from .harness import memory_of, timed

MILLION = 1_000_000
DOCUMENT_WORDS = 100
# A process starts with its parent's peak memory as its own, so a small one stands between.
_WATCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write(path: Path, frames: Iterable[pl.DataFrame]) -> Path:
    writer = None
    for frame in frames:
        table = frame.to_arrow()
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    assert writer
    writer.close()
    return path


def renamed(template: pl.DataFrame, number: int) -> pl.DataFrame:
    """Another million events: the same acts by other people, a day later."""
    return template.with_columns(
        pl.col("session_id", "user_id") + f"-{number}", pl.col("timestamp") + pl.duration(days=number)
    )


def measured(*arguments: object) -> tuple[float, float]:
    """A command's seconds and peak memory in GiB."""
    started = time.perf_counter()
    command = [sys.executable, "-c", _WATCH, sys.executable, "-m", "ostensive.app", *map(str, arguments)]
    kibibytes = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return time.perf_counter() - started, kibibytes / 2**20


def report(work: str, seconds: float, memory: float) -> None:
    print(f"| {work} | {seconds:.3g} s | {memory:.2f} GiB |", flush=True)


def open_dashboard(data: Path, size: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        started = time.perf_counter()
        with Server(data) as server:
            report(f"Start the server, {size}", time.perf_counter() - started, memory_of(server.process.pid, "VmHWM"))
            started = time.perf_counter()
            tab = Tab(browser, f"{server.link}&follow=False")
            report(f"First overview, {size}", time.perf_counter() - started, memory_of(server.process.pid, "VmHWM"))
            started = time.perf_counter()
            tab.open("session", study="default", id="s7-0")
            assert not tab.problems, tab.problems
            report(f"First session page, {size}", time.perf_counter() - started, memory_of(server.process.pid, "VmHWM"))
            add_one_at_a_time(server, size)


def add_one_at_a_time(server: Server, size: str) -> None:
    """The median of 41 times, each from sending one record to having suggestions that reflect it."""
    judgement = {"type": "judgement", "session_id": "s7-0", "doc_id": "d1", "grade": 5}
    with server.client() as client:

        def add(kind: str) -> None:
            now = time.time()
            document = {"type": "document", "doc_id": f"new {now}", "text": f"bak dak {now}"}
            record = document if kind == "document" else judgement | {"timestamp": now}
            assert client.post("/api/v1/events", json=record).json()["accepted"] == 1
            client.get("/api/v1/sessions/s7-0/terms").raise_for_status()

        for kind in ("event", "document"):
            seconds = timed(partial(add, kind), 41)
            report(f"One new {kind}, then suggestions, {size}", seconds, memory_of(server.process.pid, "VmHWM"))


def main(millions: int = 100, documents: int = MILLION) -> None:
    template = workloads.events(MILLION, documents // 10).with_columns(
        pl.col("timestamp").str.to_datetime(time_zone="UTC")
    )
    print("| Work | Time | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="ostensive-scale-") as scratch:
        data, file = Path(scratch, "data"), Path(scratch, "input.parquet")
        for first, last, start, end in ((0, 10, 0, documents // 10), (10, millions, documents // 10, documents)):
            for number in range(first, last, 10):
                write(file, (renamed(template, each) for each in range(number, number + 10)))
                report(f"Import 10 million events into {number} million", *measured("import", file, "--data", data))
            starts = range(start, end, 50_000)
            write(file, (workloads.documents(min(50_000, end - at), DOCUMENT_WORDS, at, at) for at in starts))
            report(f"Index {end - start:,} documents into {start:,}", *measured("index", file, "--data", data))
            report(f"Replay {last - first} million new events", *measured("retention", "--data", data))
            open_dashboard(data, f"{last} million events and {end:,} documents")
        print(f"\nOn disk: {', '.join(f'{p.name} {p.stat().st_size / 2**30:.1f} GiB' for p in data.glob('*.duckdb'))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
