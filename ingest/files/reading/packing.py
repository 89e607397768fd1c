"""Unpacking zip archives and compressed files, within limits."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from ....engine.errors import OstensiveError

MAX_EXPANSION = 150
"""Logs shrink some tens of times. Only the same few lines over and over shrink hundreds of times."""
FREE_BYTES = 15_000_000
"""This much may be unpacked at any ratio."""
MAX_MEMBERS = 100_000

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (EOFError, OSError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_EXPANDS = f"unpacks to more than {MAX_EXPANSION} times its size, which is the limit. If you trust it, unpack it first."


def checked_archive(name: str, file: IO[bytes], size: int) -> zipfile.ZipFile:
    with unpacking(name):
        archive = zipfile.ZipFile(file)
    if len(archive.infolist()) > MAX_MEMBERS:
        raise OstensiveError(f"{name}: holds more than the limit of {MAX_MEMBERS:,} files.")
    if sum(member.file_size for member in archive.infolist()) > max(FREE_BYTES, MAX_EXPANSION * size):
        raise OstensiveError(f"{name}: {_EXPANDS}")
    return archive


def unpacked(name: str, file: IO[bytes], taken: Callable[[], int]) -> IO[bytes]:
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, start):
            return guarded(name, decompressor(file), taken)
    return file


def guarded(name: str, stream: IO[bytes], taken: Callable[[], int]) -> IO[bytes]:
    return io.BufferedReader(_Guarded(name, stream, taken))


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise OstensiveError(f"{name}: cannot be unpacked, so it may be damaged or cut short ({error}).") from None


class _Guarded(io.RawIOBase):
    """Unpacked bytes, which stop when they outgrow the packed bytes `taken` so far."""

    def __init__(self, name: str, stream: IO[bytes], taken: Callable[[], int]) -> None:
        self._name, self._stream, self._taken = name, stream, taken

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with unpacking(self._name):
            return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with unpacking(self._name):
            data = self._stream.read(min(len(buffer), 1 << 20))
        if self._stream.tell() > max(FREE_BYTES, MAX_EXPANSION * self._taken()):
            raise OstensiveError(f"{self._name}: {_EXPANDS}")
        buffer[: len(data)] = data
        return len(data)
