"""A source's text as UTF-8, in blocks of bounded size."""

import codecs
from collections.abc import Iterator

import numpy as np

from ....engine.errors import OstensiveError
from .sources import Source

BLOCK_BYTES = 16_000_000
BLOCK_LINES = 250_000
MAX_RECORD = 32_000_000
"""Bytes in one line, row or XML element: room for the longest document at three bytes to a character."""
MAX_CONTAINERS = 2_000_000
"""Objects and arrays in one JSON value. Each takes up to 60 times more memory than it does text."""


def check_containers(source: Source, count: int, line: int) -> None:
    if count > MAX_CONTAINERS:
        raise source.error(f"one JSON value holds more than the limit of {MAX_CONTAINERS:,} objects and arrays.", line)


def too_long(source: Source, what: str, line: int, limit: int = MAX_RECORD) -> OstensiveError:
    return source.error(f"{what} is longer than the limit of {limit // 1_000_000} MB.", line)


def undecodable(source: Source, line: int) -> OstensiveError:
    advice = "Save it as UTF-8, or name its encoding, such as --encoding windows-1252."
    return source.error(f"the text is not {source.encoding.removesuffix('-sig').upper()}. {advice}", line)


def decoded(source: Source, data: bytes, line: int) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise undecodable(source, line + data.count(b"\n", 0, error.start)) from None


def chunks(source: Source) -> Iterator[bytes]:
    """Cut anywhere. Bytes that should be UTF-8 already are passed on unchecked, without their byte-order mark."""
    encoding, stream = source.encoding, source.rewound()
    if encoding.startswith("utf-8"):
        stream.read(len(codecs.BOM_UTF8) if source.first_bytes.startswith(codecs.BOM_UTF8) else 0)
        yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
        return
    line = 1
    try:
        for text in codecs.iterdecode(iter(lambda: stream.read(BLOCK_BYTES), b""), encoding):
            yield text.encode()
            line += text.count("\n")
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        raise undecodable(source, line + before.count(b"\n")) from None


def blocks(source: Source) -> Iterator[tuple[int, bytes]]:
    """Whole lines, each ending in a newline, with the number of the first."""
    only_returns = source.head.count("\r") > 2 * source.head.count("\n") and "\r\n" not in source.head
    line, rest = 1, b""
    for chunk in chunks(source):
        if only_returns:
            chunk = chunk.replace(b"\r", b"\n")
        if source.first_bytes.startswith(codecs.BOM_UTF8):  # Files that were joined each bring their own.
            chunk = chunk.replace(b"\n" + codecs.BOM_UTF8, b"\n")
        ends = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n")) + 1
        lengths = np.diff(ends, prepend=-len(rest), append=len(chunk))
        if lengths[0] > MAX_RECORD:
            raise too_long(source, "the line", line)
        for row in np.flatnonzero(lengths > 2 * MAX_CONTAINERS).tolist() if source.kind == "jsonl" else ():
            start = int(lengths[:row].sum())
            text = (rest + chunk)[start : start + lengths[row]]
            check_containers(source, text.count(b"{") + text.count(b"["), line + row)
        start = 0
        for first in range(0, len(ends), BLOCK_LINES):
            part = ends[first : first + BLOCK_LINES]
            yield line, rest + memoryview(chunk)[start : part[-1]]
            line, rest, start = line + len(part), b"", part[-1]
        rest += chunk[start:]
    if rest:
        yield line, rest + b"\n"
