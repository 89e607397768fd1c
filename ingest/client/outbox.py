"""A bounded queue of records, and the thread that delivers them in order."""

import logging
import random
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple, Protocol

BATCH_RECORDS = 2_000
BATCH_BYTES = 500_000
LONGEST_PAUSE = 10.0

logger = logging.getLogger("ostensive.client")


class Entry(NamedTuple):
    key: str
    """What must stay together and in order: the session, or else the client or the document."""
    line: bytes


@dataclass
class Counts:
    """What became of the records. Over Kafka, `accepted` means by the broker."""

    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    dropped: int = 0


class Unavailable(Exception):
    """The same records may get through later."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


class Refused(Exception):
    """Sending the same records again would not help."""


class TooLarge(Refused):
    """Fewer records at once might get through."""


class Transport(Protocol):
    def deliver(self, entries: list[Entry]) -> Counts: ...

    def close(self) -> None: ...


class Outbox:
    def __init__(self, transport: Transport, max_bytes: int, interval: float, block: bool) -> None:
        self.counts = Counts()
        self.problem: str | None = None
        self._transport, self._max_bytes, self._interval, self._block = transport, max_bytes, interval, block
        self._changed = threading.Condition()
        self._queue: deque[Entry] = deque()
        self._bytes = self._taken = self._settled = self._wanted = 0
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None
        self._said: dict[str, float] = {}

    def put(self, entry: Entry) -> None:
        with self._changed:
            if self._block:
                self._changed.wait_for(lambda: self._bytes < self._max_bytes or self._closed.is_set())
            if self._closed.is_set():
                return self.drop(1, "the client is closed")
            if self._bytes >= self._max_bytes:
                return self.drop(1, "the queue is full")
            if self._thread is None:
                thread = threading.Thread(target=self._run, name="ostensive-client", daemon=True)
                thread.start()
                self._thread = thread
            self._queue.append(entry)
            self._bytes += len(entry.line)
            self._taken += 1
            if len(self._queue) in (1, BATCH_RECORDS) or self._bytes >= self._max_bytes:
                self._changed.notify_all()
        return None

    def drop(self, count: int, reason: str) -> None:
        with self._changed:
            self.counts.dropped += count
        self._say(reason, f"Ostensive dropped {count} record(s), {self.counts.dropped} so far: {reason}")

    def flush(self, timeout: float | None) -> bool:
        with self._changed:
            self._wanted = wanted = self._taken
            self._changed.notify_all()
            return self._changed.wait_for(lambda: self._settled >= wanted, timeout)

    def close(self, timeout: float | None) -> None:
        self.flush(timeout)
        with self._changed:
            self._closed.set()
            if unsent := self._taken - self._settled:
                self.drop(unsent, f"closed before they were acknowledged ({self.problem or 'no answer yet'})")
            self._settled = self._taken
            self._changed.notify_all()
        if self._thread and not unsent:
            self._thread.join(5)

    def _say(self, reason: str, message: str) -> None:
        # A full queue would otherwise write a line for every record.
        if time.monotonic() > self._said.get(reason, 0):
            self._said = dict(list(self._said.items())[-20:])
            self._said[reason] = time.monotonic() + 10
            logger.warning("%s", message)

    def _run(self) -> None:
        try:
            while batch := self._next_batch():
                self._deliver(batch)
        finally:
            self._transport.close()

    def _next_batch(self) -> list[Entry]:
        def is_urgent() -> bool:
            return self._wanted > self._settled or len(self._queue) >= BATCH_RECORDS or self._bytes >= self._max_bytes

        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed.is_set())
            self._changed.wait_for(lambda: is_urgent() or self._closed.is_set(), self._interval)
            batch: list[Entry] = []
            size = 0
            while self._queue and len(batch) < BATCH_RECORDS and not self._closed.is_set():
                size += len(self._queue[0].line) + 1
                if batch and size > BATCH_BYTES:
                    break
                batch.append(self._queue.popleft())
            return batch

    def _deliver(self, batch: list[Entry]) -> None:
        pause = 0.1
        while not self._closed.is_set():
            try:
                outcome = self._transport.deliver(batch)
            except Unavailable as error:
                self.problem = str(error)
                self._say(self.problem, f"Ostensive cannot deliver yet, and keeps trying: {error}")
                self._closed.wait(max(error.wait, pause * random.uniform(0.5, 1)))
                pause = min(2 * pause, LONGEST_PAUSE)
                continue
            except Exception as error:
                if isinstance(error, TooLarge) and len(batch) > 1:
                    self._deliver(batch[: len(batch) // 2])
                    self._deliver(batch[len(batch) // 2 :])
                    return
                self.problem, outcome = str(error), Counts()
                self.drop(len(batch), self.problem)
            else:
                self.problem = None
            self._settle(batch, outcome)
            return

    def _settle(self, batch: list[Entry], outcome: Counts) -> None:
        with self._changed:
            if not self._closed.is_set():
                self.counts.accepted += outcome.accepted
                self.counts.duplicates += outcome.duplicates
                self.counts.rejected += outcome.rejected
                self._settled += len(batch)
                self._bytes -= sum(len(entry.line) for entry in batch)
                self._changed.notify_all()
