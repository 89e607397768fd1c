"""How long a command takes to start: the median of nine runs, each a new process, on a store of 400 events."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ostensive.app import connect

from .. import workloads
from ..harness import Comparison, command, timed


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    if size != "small":
        return
    with connect(scratch) as workspace:
        workspace.append(workloads.documents(150, words=100))
        workspace.append(workloads.events(400, collection=150, together=4))
    name = "`import duckdb, polars`"
    peer = timed(lambda: subprocess.run([sys.executable, "-c", "import duckdb, polars"], check=True), 9)
    yield Comparison("`ostensive --help`", timed(lambda: command("--help"), 9), name, peer, 1)
    yield Comparison("`ostensive terms`", timed(lambda: command("terms", "s0", "--data", scratch), 9), name, peer, 0.5)
