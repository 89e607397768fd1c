"""How much the server takes from its callers."""

import asyncio
import math
import time
import zlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from gzip import GzipFile
from io import BytesIO

from anyio import CapacityLimiter, to_thread
from starlette.requests import ClientDisconnect, Request

from .callers import Caller, Refused

MAX_BODY = 16 * 2**20
MAX_RECORDS = 100_000
MAX_HELD = 64 * 2**20
"""Bytes of requests that have not been answered yet."""
KEY_HELD, ADDRESS_HELD = 32 * 2**20, 20 * 2**20
"""How much of that one write key may hold, and how much from one address. Its holders may be anyone, and slow."""
REQUEST_COST = 8_192
"""What a request counts for beside its body, so that tiny ones are bounded too."""
BODY_SECONDS = 60
DEFAULT_RATE = 5_000
BURST_SECONDS = 5
ANALYSES_AT_ONCE = 16
SUGGESTIONS_AT_ONCE = 4
_KEPT_BUCKETS = 100_000


class Rates:
    """A token bucket for each caller."""

    def __init__(self) -> None:
        self._full_at: dict[Hashable, float] = {}

    def take(self, caller: Hashable, rate: int) -> None:
        now = time.monotonic()
        full_at = max(self._full_at.pop(caller, now), now)
        wait = full_at + 1 / rate - now - BURST_SECONDS
        self._full_at[caller] = full_at if wait > 0 else full_at + 1 / rate
        if len(self._full_at) > _KEPT_BUCKETS:
            self._full_at = dict(list(self._full_at.items())[_KEPT_BUCKETS // 2 :])
        if wait > 0:
            raise Refused(429, f"This key may make {rate:,} requests a second from one address.", math.ceil(wait))


class Room:
    """The memory that requests may hold between their first byte and their answer. Used from the event loop only."""

    def __init__(self) -> None:
        self._held: dict[Hashable, int] = {}
        self.inflating = CapacityLimiter(1)
        """A body's size is known only once it is decompressed, so that is done for one at a time."""

    @property
    def held(self) -> int:
        return self._held.get("all", 0)

    @contextmanager
    def share(self, request: Request, caller: Caller | None) -> Iterator["Share"]:
        """Those who have shown no key yet count as one key."""
        limits: dict[Hashable, int] = {"all": MAX_HELD}
        if not (caller and caller.admin):
            key = caller and (caller.study, caller.writer)
            limits |= {key: KEY_HELD, (key, request.client and request.client.host): ADDRESS_HELD}
        share = Share(self, limits)
        try:
            share.grow(REQUEST_COST)
            yield share
        finally:
            share.grow(-share.size)

    def add(self, size: int, limits: dict[Hashable, int]) -> None:
        held = self._held
        for holder, limit in limits.items():
            if held.get(holder, 0) + size > limit:
                raise Refused(429, "The server is overloaded, and stored nothing from this request. Send it again.", 1)
        for holder in limits:
            if total := held.pop(holder, 0) + size:
                held[holder] = total


class Share:
    def __init__(self, room: Room, limits: dict[Hashable, int]) -> None:
        self.room, self._limits = room, limits
        self.size = 0

    def grow(self, size: int) -> None:
        self.room.add(size, self._limits)
        self.size += size


def _too_large() -> Refused:
    return Refused(413, f"A body may hold {MAX_BODY >> 20} MiB, after decompression too. Send it in parts.")


async def read_body(request: Request, share: Share) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise Refused(415, f"Content-Encoding should be gzip or deflate, not {encoding[:40]!r}.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise _too_large()
    chunks, size = [], 0
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                if (size := size + len(chunk)) > MAX_BODY:
                    raise _too_large()
                share.grow(len(chunk))
                chunks.append(chunk)
    except TimeoutError:
        raise Refused(408, f"The body did not arrive within {BODY_SECONDS} seconds.") from None
    except ClientDisconnect:
        raise Refused(400, "The connection closed before the body had arrived.") from None
    body = b"".join(chunks)
    if encoding != "identity":
        # In a thread, because gzip made of many small members takes seconds.
        body = await to_thread.run_sync(_inflated, body, encoding, limiter=share.room.inflating)
        share.grow(max(len(body) - size, 0))
    return body


def _inflated(body: bytes, encoding: str) -> bytes:
    try:
        if encoding == "gzip":
            whole = GzipFile(fileobj=BytesIO(body)).read(MAX_BODY + 1)
        else:
            inflater = zlib.decompressobj()
            whole = inflater.decompress(body, MAX_BODY + 1)
            if len(whole) <= MAX_BODY and not inflater.eof:
                raise EOFError("it ends early")
    except (OSError, EOFError, zlib.error) as error:
        raise Refused(400, f"The body is not valid {encoding}: {error}.") from None
    if len(whole) > MAX_BODY:
        raise _too_large()
    return whole
