"""Running the steps of a long job side by side."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

WORKERS = min(os.cpu_count() or 1, 8)


def ahead(work: Callable[[Item], Done], items: Iterable[Item], workers: int = WORKERS) -> Iterator[Done]:
    """`map`, with threads working on the next few items meanwhile. Items read before a failure are still yielded."""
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
    with ThreadPoolExecutor(workers) as pool:
        while True:
            try:
                item = next(items)
            except StopIteration:
                break
            except Exception:
                yield from (future.result() for future in pending)
                raise
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
