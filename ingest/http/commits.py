"""Sharing commits: requests that arrive while one commit is under way go into the next."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ...engine.intake.together import Group, Request, append_together
from ...engine.results import Summary
from ...engine.store import Store

GROUP_BYTES = 2 * 2**20
OVERLAP_BYTES = 400_000
"""With this much waiting, validating it during the previous commit gains more than a further commit costs."""
GATHER_SECONDS = 0.01
FAILURE_SECONDS = 30


class _Waiting(NamedTuple):
    request: Request
    size: int
    answer: asyncio.Future[Summary]


class Committer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[_Waiting] = deque()
        self._bytes = 0
        self._overlap_at = OVERLAP_BYTES
        self._changed = asyncio.Event()
        self._draining: asyncio.Task[None] | None = None
        # Threads of its own, so that no analysis can keep it waiting for one.
        self._validating, self._committing = ThreadPoolExecutor(1, "validate"), ThreadPoolExecutor(1, "commit")
        self._failure: tuple[float, str] | None = None

    @property
    def failure(self) -> str | None:
        """Why the latest commit failed. It lapses, since a server that is called unhealthy may be sent no other."""
        when, why = self._failure or (0, None)
        return why if time.monotonic() - when < FAILURE_SECONDS else None

    def submit(self, request: Request, size: int) -> asyncio.Future[Summary]:
        """The future is done once the request is on disk."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(request, size, answer))
        self._bytes += size
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        elif self._bytes >= self._overlap_at:
            self._changed.set()
        return answer

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._validating.shutdown()
        self._committing.shutdown()

    async def _drain(self) -> None:
        loop, under_way = asyncio.get_running_loop(), None
        while self._waiting or (under_way and not under_way.done()):
            if under_way and not under_way.done() and self._bytes < self._overlap_at:
                self._changed.clear()
                await self._changed.wait()
                continue
            await self._gather()
            # Clients that all wait for one commit would leave a core idle, so they are split into two shifts.
            is_idle = not under_way or under_way.done()
            halve = is_idle and self._bytes >= 2 * OVERLAP_BYTES
            taken, group = self._take(min(self._bytes // 2 if halve else self._bytes, GROUP_BYTES)), None
            size = sum(each.size for each in taken)
            self._overlap_at = max(OVERLAP_BYTES, size * 3 // 4)
            if size >= OVERLAP_BYTES:
                group = await loop.run_in_executor(self._validating, _validated, [each.request for each in taken])
            if under_way:
                await under_way
            under_way = asyncio.create_task(self._settle(taken, group))
            under_way.add_done_callback(lambda _: self._changed.set())
        self._draining = None

    async def _gather(self) -> None:
        """Let in the requests that are already at the door. A lone request is not kept waiting."""
        loop = asyncio.get_running_loop()
        until, quiet = loop.time() + GATHER_SECONDS, 0
        while quiet < 3 and self._bytes < GROUP_BYTES and loop.time() < until:
            count = len(self._waiting)
            await asyncio.sleep(0)
            quiet = quiet + 1 if len(self._waiting) == count else 0

    def _take(self, size: int) -> list[_Waiting]:
        taken, left = [], self._bytes - size
        while self._waiting and (self._bytes > left or not taken):
            taken.append(self._waiting.popleft())
            self._bytes -= taken[-1].size
        return taken

    async def _settle(self, taken: list[_Waiting], group: Group | None) -> None:
        requests = [each.request for each in taken]
        outcomes = await asyncio.get_running_loop().run_in_executor(self._committing, self._commit, requests, group)
        for (*_, answer), outcome in zip(taken, outcomes, strict=True):
            if not answer.done():
                answer.set_exception(outcome) if isinstance(outcome, Exception) else answer.set_result(outcome)

    def _commit(self, requests: list[Request], group: Group | None = None) -> list[Summary | Exception]:
        try:
            with self._store.opened():
                summaries = append_together(self._store, group or requests)
        except BaseException as error:  # A panic in Polars is no Exception.
            if len(requests) == 1:
                self._failure = time.monotonic(), str(error)
                return [error if isinstance(error, Exception) else RuntimeError(error)]
            # Halving finds the request at fault, if there is one, and spares the others.
            half = len(requests) // 2
            return self._commit(requests[:half]) + self._commit(requests[half:])
        self._failure = None
        return list(summaries)


def _validated(requests: list[Request]) -> Group | None:
    """None leaves a failure to be met again, and dealt with, in the commit."""
    try:
        return Group(requests)
    except BaseException:
        return None
