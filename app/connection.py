"""`connect`: every operation, for notebooks and for the CLI, with or without a server."""

import os
import re
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit

from ..dashboard.reporting import ReportOperations
from ..engine import OstensiveError
from ..engine.operations.base import Operation
from ..ingest.experiments import ExperimentFileOperations
from ..ingest.importing import FileOperations
from ..ingest.indexing import CollectionFileOperations
from ..ingest.sending import SendingOperations
from ..ingest.studies.operations import StudyOperations
from .server.announcement import Address, running_server
from .spark import MANIFEST

if TYPE_CHECKING:
    from ..engine.store import Store
    from ..ingest.http.remote import Remote

DEFAULT_DIRECTORY = "ostensive-data"
STOPPING_SECONDS = 60
_URL = re.compile("https?://", re.IGNORECASE)


class _NowServed(Exception):
    """A server took the directory while we were waiting for it."""


class Connection(
    StudyOperations,
    FileOperations,
    CollectionFileOperations,
    ExperimentFileOperations,
    SendingOperations,
    ReportOperations,
):
    """The operations of a `Workspace`, with those that read and write the caller's files.

    Each one goes to the directory's server if it has one at that moment, and otherwise opens the store itself.
    """

    _remote: "tuple[Address, Remote] | None" = None

    def _server(self) -> Address | None:
        return running_server(self.directory)

    def _is_remote(self) -> bool:
        return self._server() is not None

    def _perform(self, operation: Operation, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        give_up = None
        while True:
            if (address := self._server()) is None:
                try:
                    with self._store.opened(waiting=self._look_for_server):
                        return operation.function(self, *arguments, **named)
                except _NowServed:
                    continue
            from ..ingest.http.remote import Unreachable

            try:
                return self._client(address).call(operation, arguments, named)
            except Unreachable:
                # A server that is stopping closes its port before it lets go of the directory.
                give_up = give_up or time.monotonic() + STOPPING_SECONDS
                if time.monotonic() > give_up:
                    raise
                time.sleep(0.1)

    def _look_for_server(self) -> None:
        if self._is_remote():
            raise _NowServed

    def _client(self, address: Address, local: bool = True) -> "Remote":
        from ..ingest.http.remote import Remote

        if self._remote is None or self._remote[0] != address:
            self._remote = address, Remote(*address, local)
        return self._remote[1]

    def close(self) -> None:
        if self._remote:
            self._remote[1].close()
            self._remote = None
        super().close()


class UrlConnection(Connection):
    """Every operation goes to the server at a URL."""

    def __init__(self, url: str, key: str | None) -> None:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError as error:
            raise OstensiveError(f"The server's URL cannot be read: {error}.") from None
        key = key or parse_qs(parts.query).get("key", [""])[0] or os.environ.get("OSTENSIVE_ADMIN_KEY", "")
        url = parts._replace(query="", fragment="").geturl().rstrip("/")
        if not re.fullmatch(r"\s*[!-~]+\s*", key):
            raise OstensiveError(f"{url} needs its admin key: set OSTENSIVE_ADMIN_KEY, or use the sign-in link as URL.")
        self.directory = Path(parts.netloc)
        self._address = Address(url, key.strip())
        self._is_loopback = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")

    @cached_property
    def _store(self) -> "Store":
        raise OstensiveError("This needs a data directory, and cannot be done through a server's URL.")

    def _server(self) -> Address:
        return self._address

    def _perform(self, operation: Operation, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        return self._client(self._address, self._is_loopback).call(operation, arguments, named)


def _named(data: str | os.PathLike[str] | None) -> str:
    return os.fspath(data or os.environ.get("OSTENSIVE_DATA") or DEFAULT_DIRECTORY)


def _is_spark_results(data: str | os.PathLike[str] | None) -> bool:
    return (Path(_named(data)).expanduser() / MANIFEST).is_file()


def directory_of(data: str | os.PathLike[str] | None) -> Path:
    """The data directory, for the commands that cannot work through a URL."""
    if _URL.match(_named(data)):
        raise OstensiveError("This command needs a data directory, not a server's URL. Run it on the server's machine.")
    if _is_spark_results(data):
        raise OstensiveError("This command needs a data directory, not the results of `ostensive spark`.")
    return Path(_named(data)).expanduser().resolve()


def connect(data: str | os.PathLike[str] | None = None, key: str | None = None) -> Connection:
    """Open a data directory or a server's URL: by default `OSTENSIVE_DATA`, or else `./ostensive-data`.

    A URL needs the admin key, from `key`, from the URL if that is the sign-in link, or from `OSTENSIVE_ADMIN_KEY`.
    A folder that `ostensive spark` wrote opens read-only.
    """
    if _URL.match(_named(data)):
        return UrlConnection(_named(data), key)
    if _is_spark_results(data):
        from .spark.results import Results

        return Results(_named(data))
    return Connection(directory_of(data))
