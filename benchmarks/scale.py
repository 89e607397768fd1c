"""python -m benchmarks.scale [MILLIONS] [DOCUMENTS]: time and peak memory as one store grows.

Simulated events are imported from Parquet, ten million to a file, each step by the CLI in a new process. The store is
replayed and opened in the dashboard once at ten million events with a tenth of the documents, and again at full size.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from playwright.sync_api import sync_playwright

from tests.dashboard.browsing import Tab
from tests.serving import Server

from . import workloads
from .harness import memory_of

MILLION = 1_000_000
DOCUMENT_WORDS = 100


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
    process = subprocess.Popen([sys.executable, "-m", "ostensive.app", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"ostensive {arguments[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def report(work: str, seconds: float, memory: float) -> None:
    print(f"| {work} | {seconds:.1f} s | {memory:.2f} GiB |", flush=True)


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
