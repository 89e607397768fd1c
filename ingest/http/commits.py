"""Sharing commits: requests that arrive while one commit is under way go into the next."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from ...engine.intake.together import Request, append_together
from ...engine.results import Summary
from ...engine.store import Store

GROUP_BYTES = 8 * 2**20


class Committer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[Request, int, asyncio.Future[Summary]]] = []
        self._draining: asyncio.Task[None] | None = None
        # Its own thread, so that no analysis can keep it waiting for one.
        self._thread = ThreadPoolExecutor(1, "commits")
        self.failure: str | None = None
        """Why the latest commit failed, if it did."""

    def submit(self, request: Request, size: int) -> asyncio.Future[Summary]:
        """The future is done once the request is on disk."""
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((request, size, future))
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        return future

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._thread.shutdown()

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            count = size = 0
            while count < len(self._waiting) and size < GROUP_BYTES:
                count, size = count + 1, size + self._waiting[count][1]
            taken, self._waiting = self._waiting[:count], self._waiting[count:]
            outcomes = await loop.run_in_executor(self._thread, self._commit, [request for request, *_ in taken])
            for (*_, future), outcome in zip(taken, outcomes, strict=True):
                if not future.done():
                    future.set_exception(outcome) if isinstance(outcome, Exception) else future.set_result(outcome)
        self._draining = None

    def _commit(self, requests: list[Request]) -> list[Summary | Exception]:
        try:
            with self._store.opened():
                summaries = append_together(self._store, requests)
        except BaseException as error:  # A panic in Polars is no Exception.
            if len(requests) == 1:
                self.failure = str(error)
                return [error if isinstance(error, Exception) else RuntimeError(error)]
            # Nothing was stored. Halving finds the request at fault, if there is one, and spares the others.
            half = len(requests) // 2
            return self._commit(requests[:half]) + self._commit(requests[half:])
        self.failure = None
        return list(summaries)
