"""Small commits of events, stored first as one value each and moved into their table later, many together.

DuckDB spends milliseconds on a commit to a table as wide as `events`, however few the rows, and writes each row twice
unless it comes with a whole row group. A commit to `staged` is as durable, and several times cheaper.
"""

import logging
import threading
from contextlib import suppress
from io import BytesIO

import polars as pl

from ..errors import OstensiveError
from .database import Database
from .extents import ROW_GROUP

LARGEST_EVENTS, LARGEST_BYTES = 20_000, 4_000_000
"""A commit beyond either goes straight to the table."""
WAIT_SECONDS = 2.0
HELD_EVENTS, HELD_BYTES = 3 * ROW_GROUP, 200_000_000
"""With more than this waiting, a commit waits for it to be moved."""
MOVED_BYTES = 40_000_000
"""In one statement, which DuckDB has to hold in memory."""
SPENT_BYTES, SPENT_COMMITS = 8_000_000, 5_000


class Staging:
    """Events reach their table in order of position, so its last position says which staged rows are spent."""

    def __init__(self, log: Database) -> None:
        # With cursors of its own, so that moving rows is never part of a caller's transaction.
        self._log, self._mover = log, log.apart()
        log.run("CREATE TABLE IF NOT EXISTS staged (last_position BIGINT, events BLOB)")
        self._moved = self._last_in_table()
        stored = log.run(f"SELECT events FROM staged WHERE last_position > {self._moved} ORDER BY last_position")
        self._waiting = [pl.read_ipc_stream(BytesIO(data)) for (data,) in stored]
        self._events = self._bytes = self._written_bytes = 0
        self._written_commits = len(stored)
        self._count(self._waiting, 1)
        self._cut_short = bool(stored)
        """Whether a move may have ended, by a crash or by Ctrl+C, between its commit and taking note of it."""
        self._moving, self._changing = threading.Lock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self._is_staging = False

    def make_room(self, events: pl.DataFrame) -> None:
        """Call this before the transaction that inserts these events."""
        self._is_staging = events.height <= LARGEST_EVENTS and events.estimated_size() <= LARGEST_BYTES
        if not self._is_staging or self._events > HELD_EVENTS or self._bytes > HELD_BYTES:
            self.settle()
        if self._written_bytes > SPENT_BYTES or self._written_commits > SPENT_COMMITS:
            self._drop_spent()

    def insert(self, events: pl.DataFrame) -> None:
        if not self._is_staging:
            self._log.insert("events", events)
            return
        data = events.write_ipc_stream(None, compression="lz4").getvalue()
        self._log.run(f"INSERT INTO staged VALUES ({events['position'][-1]}, ?)", data)
        self._written_bytes, self._written_commits = self._written_bytes + len(data), self._written_commits + 1

    def committed(self, events: pl.DataFrame) -> None:
        with self._changing:
            if not self._is_staging:
                self._moved = events["position"][-1]
                return
            self._waiting.append(events)
            self._count([events], 1)
            if self._timer is None or self._events >= ROW_GROUP > self._events - events.height:
                self._schedule()

    def settle(self, position: int | None = None) -> None:
        """Have the table hold every event that has been committed, or at least those up to a position."""
        if waiting := self._waiting[-1:]:
            last = waiting[0]["position"][-1]
            while self._waiting and (position is None or self._moved < position) and self._moved < last:
                self._move(whole_groups=False)

    def whole(self, position: int | None = None) -> Database:
        """The log for reading those events. Any that cannot be moved, as on a full disk, are read from memory."""
        try:
            self.settle(position)
        except OstensiveError:
            with self._changing:
                moved, waiting = self._moved, list(self._waiting)
            if waiting:
                rows = pl.concat(waiting, how="diagonal").filter(pl.col("position") > moved)
                return self._log.apart(events=(f"position <= {moved}", rows))
        return self._log

    def close(self) -> None:
        """What cannot be moved now stays staged until the store is next opened."""
        with suppress(OstensiveError):
            self.settle()
        with self._moving, self._changing:
            if self._timer:
                self._timer.cancel()
            self._timer = None
        if self._written_commits:
            with suppress(OstensiveError):
                self._drop_spent()

    def _count(self, commits: list[pl.DataFrame], sign: int) -> None:
        self._events += sign * sum(events.height for events in commits)
        self._bytes += sign * sum(int(events.estimated_size()) for events in commits)

    def _schedule(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(0 if self._events >= ROW_GROUP else WAIT_SECONDS, self._in_background)
        self._timer.daemon = True
        self._timer.start()

    def _in_background(self) -> None:
        try:
            self._move(whole_groups=True)
        except Exception as error:  # They stay staged, and the next commit or reader tries again.
            logging.getLogger("ostensive").error("Staged events could not be moved to their table: %s", error)
            self._timer = None
            return
        with self._changing:
            if self._waiting:
                self._schedule()
            elif self._timer is threading.current_thread():
                self._timer = None

    def _move(self, whole_groups: bool) -> None:
        with self._moving:
            if not (taken := list(self._waiting)):
                return
            rows = pl.concat(taken, how="diagonal", rechunk=True)
            if self._cut_short:
                self._moved = self._last_in_table()
                rows = rows.filter(pl.col("position") > self._moved)
            size = rows.height - rows.height % ROW_GROUP if whole_groups and rows.height > ROW_GROUP else rows.height
            size = min(size, max(rows.height * MOVED_BYTES // max(int(rows.estimated_size()), 1), 1))
            self._cut_short = True
            self._mover.insert("events", rows.head(size))
            left = [rows.slice(size)] if size < rows.height else []
            with self._changing:
                self._moved = rows["position"][size - 1] if size else self._moved
                self._waiting[: len(taken)] = left
                self._count(taken, -1)
                self._count(left, 1)
            self._cut_short = False

    def _last_in_table(self) -> int:
        return self._mover.run("SELECT coalesce(max(position), 0) FROM events")[0][0]

    def _drop_spent(self) -> None:
        # DuckDB would keep deleted rows, and write them out again, for as long as their row group has a live one.
        self._log.run(f"CREATE OR REPLACE TABLE staged AS FROM staged WHERE last_position > {self._moved}")
        self._written_bytes = self._written_commits = 0
