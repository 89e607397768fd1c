"""Running the steps of a long job side by side."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

WORKERS = min(os.cpu_count() or 1, 8)
SPARE_SECONDS = 0.1

_spare_until = 0.0


def spare_a_core() -> None:
    """Somebody is waiting for an acknowledgement, so for a moment long jobs start fewer steps at once."""
    global _spare_until
    _spare_until = time.monotonic() + SPARE_SECONDS


def _stand_back() -> None:
    if sys.platform == "linux":  # Elsewhere this would lower the priority of the whole process, not of one thread.
        with suppress(OSError):
            os.nice(10)


def ahead(work: Callable[[Item], Done], items: Iterable[Item], workers: int = WORKERS) -> Iterator[Done]:
    """`map`, with threads working on the next few items meanwhile. Items read before a failure are still yielded."""
    if workers < 2:
        yield from map(work, items)
        return
    items = iter(items)
    pending: deque[Future[Done]] = deque()
    first: list[Item] = []
    try:
        first.extend(islice(items, 2))
    except Exception:
        yield from map(work, first)
        raise
    if len(first) < 2:
        yield from map(work, first)
        return
    items = chain([first.pop(0), first.pop()], items)
    with ThreadPoolExecutor(workers, initializer=_stand_back) as pool:
        while True:
            try:
                item = next(items)
            except StopIteration:
                break
            except Exception:
                yield from (future.result() for future in pending)
                raise
            while len(pending) >= workers - 1 and time.monotonic() < _spare_until:
                yield pending.popleft().result()
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
