"""Who is asking, and the answer to a request that is turned away."""

from collections.abc import Callable
from typing import NamedTuple

from ...engine.intake.batch import JsonLines, Records


class Caller(NamedTuple):
    writer: str
    """Stored with its records. For anyone but the admin it comes from `key_writer`, and owns the sessions it opens."""
    study: str
    admin: bool = False
    suggestions: bool = False
    """It may ask for terms for its own sessions ..."""
    collections: tuple[str, ...] = ()
    """... if they searched one of these collections."""
    rate: int | None = None
    """Requests a second from one address, if not the server's own limit."""
    screen: Callable[[JsonLines | Records], JsonLines | Records] | None = None
    """Sees each of its batches first, in a thread, and may rewrite it or raise `Refused`."""


ADMIN = Caller("admin", "default", admin=True, suggestions=True)
NEEDS_ADMIN = "This needs the admin key. A write key cannot read, change a collection or delete."


class Refused(Exception):
    def __init__(self, status: int, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = {"Retry-After": str(retry_after)} if retry_after else {}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"
