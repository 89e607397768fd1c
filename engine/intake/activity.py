"""What this process has taken in since it started, for the metrics and the page of arrivals."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import polars as pl

from ..store import Store

OUTCOMES = ("accepted", "duplicates", "rejected")
KEPT_SECONDS = 300


class Activity:
    def __init__(self) -> None:
        self.totals: dict[str, int] = dict.fromkeys(OUTCOMES, 0)
        self.on_commit: Callable[[float], Any] = lambda seconds: None
        self.sources: dict[str, Callable[[], dict[str, Any]]] = {}
        """For each consumer that feeds the store, a function that gives its state, with `ok` and `lag`."""
        self.latest = 0.0
        """When records last arrived, by the monotonic clock."""
        self._seconds: deque[list[int]] = deque(maxlen=KEPT_SECONDS)
        self._lock = threading.Lock()

    def count(self, accepted: int, duplicates: int, rejected: int, commit_seconds: float | None = None) -> None:
        if not (accepted or duplicates or rejected):
            return
        with self._lock:
            second, self.latest = int(time.time()), time.monotonic()
            if not self._seconds or self._seconds[-1][0] != second:
                self._seconds.append([second, 0, 0, 0])
            for place, (outcome, count) in enumerate(zip(OUTCOMES, (accepted, duplicates, rejected), strict=True), 1):
                self.totals[outcome] += count
                self._seconds[-1][place] += count
        if commit_seconds is not None:
            self.on_commit(commit_seconds)

    def rate(self) -> pl.DataFrame:
        """The counts for each of the last few minutes' seconds, oldest first."""
        with self._lock:
            counts = {second: rest for second, *rest in self._seconds}
        now = int(time.time())
        rows = [(second, *counts.get(second, (0, 0, 0))) for second in range(now - KEPT_SECONDS + 1, now + 1)]
        frame = pl.DataFrame(rows, ["second", *OUTCOMES], orient="row")
        return frame.with_columns((pl.col("second") * 1_000_000).cast(pl.Datetime("us")))


# Not in `store.kept`, which an erasure empties: counters must only rise.
_activities: WeakKeyDictionary[Store, Activity] = WeakKeyDictionary()


def activity_of(store: Store) -> Activity:
    return _activities.get(store) or _activities.setdefault(store, Activity())
