"""Timing, and the rows that are reported."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

SIZES = ("small", "large")
HEADER = "| Work | Ours | Peer | Peer's | Ratio | Target |\n|---|---|---|---|---|---|"


class PeerMissing(Exception):
    pass


@dataclass(frozen=True)
class Comparison:
    """Seconds for the same work, ours and the peer's. A ratio above 1 means that we are faster."""

    work: str
    ours: float
    peer_name: str
    peer: float
    target: float | None = None

    def __str__(self) -> str:
        cells = (self.work, _shown(self.ours), self.peer_name, _shown(self.peer), f"{self.peer / self.ours:.3g}")
        return f"| {' | '.join(cells)} | {f'{self.target:g}' if self.target else ''} |"


def _shown(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}" if seconds < 1000 else f"{seconds:.0f} s"


def timed(work: Callable[[], Any], runs: int = 3, before: Callable[[], Any] = lambda: None) -> float:
    """The median time of `work`. `before` runs ahead of each run, off the clock."""
    times = []
    for _ in range(runs):
        before()
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def command(*arguments: object) -> None:
    """Run `ostensive` in a new process."""
    subprocess.run([sys.executable, "-m", "ostensive.app", *map(str, arguments)], check=True, capture_output=True)


@cache
def xapian_python() -> str:
    for python in filter(None, (sys.executable, shutil.which("python3"), shutil.which("/usr/bin/python3"))):
        if subprocess.run([python, "-c", "import xapian"], capture_output=True).returncode == 0:
            return python
    raise PeerMissing("needs Xapian's Python bindings (Debian's python3-xapian)")


def xapian(script: str, *arguments: object) -> Any:
    """Run a script from `peers` under a Python that has Xapian, and return the JSON that it prints."""
    path = Path(__file__).with_name("peers") / script
    return json.loads(subprocess.run([xapian_python(), path, *map(str, arguments)], check=True, stdout=-1).stdout)


def memory_of(pid: int, field: str = "VmRSS") -> float:
    """A Linux process's resident memory in GiB, or with `VmHWM` its peak."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 2**20
