"""How other processes find the server that owns a data directory."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...engine import OstensiveError

SERVER_FILE, SERVER_LOCK = "server.json", "server.lock"

_served_here: set[Path] = set()


class Address(NamedTuple):
    url: str
    key: str


def running_server(directory: Path) -> Address | None:
    """The server that owns the directory, unless that is this process."""
    # Every operation asks, and usually there is none, which this finds several times faster than opening the file.
    if directory in _served_here or not os.access(f"{directory}/{SERVER_FILE}", os.F_OK):
        return None
    try:
        address = Address(**json.loads((directory / SERVER_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    from filelock import FileLock, Timeout

    # The file outlives a server that was killed, and another program may have its port by now. The lock does not.
    try:
        with FileLock(directory / SERVER_LOCK).acquire(timeout=0.002, poll_interval=0.001):
            return None
    except Timeout:
        return address


@contextmanager
def claimed(directory: Path) -> Iterator[None]:
    """Be the directory's only server."""
    from filelock import FileLock, Timeout

    lock = FileLock(directory / SERVER_LOCK)
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=1)
    except Timeout:
        where = f", at {address.url}" if (address := running_server(directory)) else ""
        raise OstensiveError(f"Another Ostensive server is already serving {directory}{where}.") from None
    except OSError as error:
        raise OstensiveError(f"{directory} cannot be used as a data directory: {error.strerror}.") from error
    try:
        (directory / SERVER_FILE).unlink(missing_ok=True)
        _served_here.add(directory)
        yield
    finally:
        _served_here.discard(directory)
        (directory / SERVER_FILE).unlink(missing_ok=True)
        lock.release()


def announce(directory: Path, address: Address) -> None:
    from ...ingest.http.keyring import write_private

    write_private(directory / SERVER_FILE, json.dumps(address._asdict()))
