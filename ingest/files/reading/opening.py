"""From what the user named to sources: folders, globs, standard input, archives and compressed files."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ....engine.errors import OstensiveError
from .packing import checked_archive, guarded, unpacked, unpacking
from .sources import Settings, Source

STANDARD_INPUT = "standard input"


@dataclass(frozen=True)
class Input:
    """A file that was named or found, not yet opened."""

    name: str
    file: Path | IO[bytes]
    named: bool = True

    @property
    def size(self) -> int:
        return self.file.stat().st_size if isinstance(self.file, Path) else self.file.seek(0, os.SEEK_END)


def listed(files: Any) -> list[Any]:
    return [files] if isinstance(files, str | os.PathLike) or hasattr(files, "read") else list(files)


@contextmanager
def found(files: Any, avoid: Path | None = None) -> Iterator[list[Input]]:
    """The files meant by one or several paths, folders, globs, `-` or open binary files. None is under `avoid`."""
    with ExitStack() as stack:
        yield [_rereadable(each, stack) for each in _inputs(files, avoid)]


def _rereadable(given: Input, stack: ExitStack) -> Input:
    """Recognising a format goes back in the file, so a pipe is copied first."""
    file = given.file
    if file.is_file() if isinstance(file, Path) else file.seekable() and given.name != STANDARD_INPUT:
        return given
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stack.enter_context(file.open("rb")) if isinstance(file, Path) else file, copy, 1 << 20)
    return Input(given.name, copy)


def _inputs(files: Any, avoid: Path | None) -> list[Input]:
    inputs: list[Input] = []
    for given in listed(files):
        if hasattr(given, "read"):
            inputs.append(Input(str(getattr(given, "name", STANDARD_INPUT)), getattr(given, "buffer", given)))
        elif str(given) == "-":
            inputs.append(Input(STANDARD_INPUT, sys.stdin.buffer))
        else:
            path = os.path.expanduser(given)
            matches = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
            if not matches:
                raise OstensiveError(f"{given}: there is no such file or folder.")
            for match in map(Path, matches):
                inputs += _within(match, avoid) if match.is_dir() else [Input(_printable(match), match)]
    return list({each.file.resolve() if isinstance(each.file, Path) else id(each): each for each in inputs}.values())


def _printable(path: Path) -> str:
    return str(path).encode(errors="backslashreplace").decode()


def _is_litter(parts: Iterable[str]) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) and part not in (".", "..") for part in parts)


def _within(folder: Path, avoid: Path | None) -> list[Input]:
    return [
        Input(_printable(path), path, named=False)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not _is_litter(path.relative_to(folder).parts) and avoid not in path.resolve().parents
    ]


def open_sources(files: Any, settings: Settings | None = None) -> Generator[Source, None, None]:
    """Every source in `files`. Each is open only until the next is taken."""
    with found(files) as inputs:
        for each in inputs:
            with opened(each) as file:
                yield from sources_in(each, file, settings or Settings())


def opened(given: Input) -> AbstractContextManager[IO[bytes]]:
    return given.file.open("rb") if isinstance(given.file, Path) else nullcontext(given.file)


def sources_in(given: Input, file: IO[bytes], settings: Settings) -> Iterator[Source]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
        stream = unpacked(given.name, file, file.tell)
        on_disk = given.file if stream is file and isinstance(given.file, Path) else None
        yield Source(given.name, stream, settings, on_disk, given.named)
        return
    archive = checked_archive(given.name, file, size)
    names = set(archive.namelist())
    if names & {"[Content_Types].xml", "META-INF/manifest.xml"}:
        yield Source(given.name, file, settings, None, given.named)
        return
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if not member.filename.endswith("/") and not _is_litter(member.filename.split("/")):
            name = f"{given.name}/{member.filename}"
            if member.flag_bits & 1:
                raise OstensiveError(f"{name}: is protected by a password. Unpack it first.")
            with unpacking(name):
                packed = archive.open(member)
            with packed:
                stream = unpacked(name, guarded(name, packed, lambda: size), lambda: size)
                yield Source(name, stream, settings, None, named=False)
