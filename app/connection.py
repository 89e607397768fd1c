"""`connect`: every operation, for notebooks and for the CLI."""

import os
from pathlib import Path

from ..dashboard.reporting import ReportOperations
from ..ingest.importing import FileOperations
from ..ingest.indexing import CollectionFileOperations
from ..ingest.sending import SendingOperations

DEFAULT_DIRECTORY = "ostensive-data"


class Connection(FileOperations, CollectionFileOperations, SendingOperations, ReportOperations):
    """The operations of a `Workspace`, with those that read and write the caller's files."""


def directory_of(data: str | os.PathLike[str] | None) -> Path:
    return Path(data or os.environ.get("OSTENSIVE_DATA") or DEFAULT_DIRECTORY).expanduser().resolve()


def connect(data: str | os.PathLike[str] | None = None) -> Connection:
    """Open a data directory: by default `OSTENSIVE_DATA`, or else `ostensive-data` in the current directory."""
    return Connection(directory_of(data))
