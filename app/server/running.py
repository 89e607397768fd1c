"""Serving a data directory until told to stop."""

import asyncio
import gc
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import quote

import uvicorn

from ...engine import OstensiveError
from ...engine.store import Store
from ...ingest.http.keyring import VARIABLES
from ...ingest.http.limits import DEFAULT_RATE
from ...ingest.http.service import Service
from ..connection import Connection
from ..output import say
from .announcement import Address, announce, claimed
from .application import application
from .upkeep import upkeep

DEFAULT_PORT = 8000
SHUTDOWN_SECONDS = 5
"""How long requests get to finish. Docker kills a server that has not stopped after 10."""

Companion = Callable[[Service], AbstractContextManager[Any]]
"""Runs beside the server, as a consumer does: entered once the store is open, and left before it closes."""


def serve(
    directory: str | PathLike[str],
    host: str = "127.0.0.1",
    port: int | None = None,
    *,
    rate: int = DEFAULT_RATE,
    companions: Sequence[Companion] = (),
    ready: Callable[[str], Any] = lambda link: None,
) -> None:
    """Block until SIGINT or SIGTERM. With no port, the first free one from 8000. `ready` gets the sign-in link."""
    workspace = Connection(directory)
    # Compiled code takes the interpreter's lock back after every call, and would wait 5 ms for it each time.
    sys.setswitchinterval(0.0005)
    with ExitStack() as stack:
        stack.enter_context(claimed(workspace.directory))
        listener = stack.enter_context(_listening(host, port))
        service = Service(workspace, rate)
        stack.enter_context(_owning(service.store))
        url = _url(listener)
        config = uvicorn.Config(
            application(service),
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=3 * SHUTDOWN_SECONDS,
        )
        server = _Server(config, lambda: ready(_greet(service, url)))
        for companion in (*companions, upkeep):
            stack.enter_context(companion(service))
        announce(workspace.directory, Address(url, service.local_token))
        server.run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_start: Callable[[], Any]) -> None:
        super().__init__(config)
        self._on_start = on_start

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            # The libraries' objects stay for good, and each full collection would stop everything to walk them.
            gc.freeze()
            threading.Thread(target=self._on_start, daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        def hang_up() -> None:
            # A request that is waiting for its body then ends as if its sender had left, who will send it again.
            for connection in list(self.server_state.connections):
                connection.transport.abort()

        asyncio.get_running_loop().call_later(SHUTDOWN_SECONDS, hang_up)
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler raises the signal again afterwards, which would end us before the store is closed.
        self.force_exit, self.should_exit = self.should_exit and sig == signal.SIGINT, True


@contextmanager
def _owning(store: Store) -> Iterator[None]:
    with store.opened():
        store.pinned = True
    try:
        yield
    finally:
        store.pinned = False
        store.release()


def _listening(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    problem = None
    for number in range(DEFAULT_PORT, DEFAULT_PORT + 50) if port is None else [port]:
        try:
            return socket.create_server((host, number), family=family, backlog=2048)
        except OSError as error:
            problem = problem or f"{host} port {number}: {(error.strerror or str(error)).split(' (while')[0]}"
    raise OstensiveError(f"The server cannot listen on {problem}. Choose another with --host or --port.")


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = str({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host))
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _greet(service: Service, url: str) -> str:
    """Say where the server is, and return the sign-in link. A key from the environment stays out of the output."""
    keyring = service.keyring
    link = f"{url}/?key={quote(keyring.admin_secret(), safe='')}"
    write_key = keyring.keys()["default"].secret or "revoked"
    directory: Path = service.workspace.directory
    say(f"Ostensive is serving {directory}. Ctrl+C stops it.\n")
    say(f"  Dashboard:  {url + '/ (sign in with ' + VARIABLES['admin'] + ')' if 'admin' in keyring.given else link}")
    say(f"  Log events: POST {url}/api/v1/events")
    say(f"  Write key:  {'in ' + VARIABLES['default'] if 'default' in keyring.given else write_key}")
    say(f"  API docs:   {url}/docs\n")
    return link
