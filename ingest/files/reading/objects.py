"""The values in a JSON or JSON Lines file."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic_core import from_json

from ....engine.errors import OstensiveError
from ....engine.intake.batch import Unreadable
from .lines import BLOCK_BYTES, BLOCK_LINES, blocks, check_containers, chunks, too_long, undecodable
from .sources import Source

SAMPLE = 200
MAX_VALUE = 64_000_000
"""Characters in one value of a JSON file, which may be an object that wraps a whole log."""
_GAP = re.compile(r"[\s,]*")
_decode = json.JSONDecoder().raw_decode


def objects(source: Source) -> Iterator[tuple[int, Any]]:
    """Each line of JSON Lines, or item of a JSON array, with its line number. A bad line is an `Unreadable`."""
    if source.kind == "json":
        yield from ((line, value) for line, _, value in _items(source))
        return
    for first, data in blocks(source):
        yield from _parsed(data, first)


def _parsed(data: bytes, first: int) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(data.split(b"\n"), first):
        if text := text.strip():
            try:
                yield line, from_json(text)
            except ValueError as error:
                reason = f"is not valid JSON: {str(error).replace('at line 1 ', 'at ')}"
                yield line, Unreadable(text.decode(errors="backslashreplace"), reason)


def first_objects(source: Source, count: int = SAMPLE) -> list[dict[str, Any]]:
    """The objects among the first few values, for recognising a format. Empty unless the file is JSON."""
    if source.sample is None and source.kind in ("json", "jsonl"):
        source.sample = []
        short = source.kind == "jsonl" and "\n" in source.head.strip()
        with suppress(OstensiveError):  # Reading the file will say what is wrong with it.
            for _, value in islice(_parsed(source.head.encode(), 1) if short else objects(source), SAMPLE):
                if isinstance(value, dict):
                    source.sample.append(value)
    return (source.sample or [])[:count]


def json_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """Either kind of file as blocks of JSON Lines, with the number of the first line."""
    if source.kind != "json":
        yield from blocks(source)
        return
    parts: list[str] = []
    first = last = size = 0
    failure = None
    try:
        for line, text, _ in _items(source):
            if parts and (size > BLOCK_BYTES or line - first > BLOCK_LINES):
                yield first, "".join(parts).encode()
                parts, size = [], 0
            if not parts:
                first = last = line
            parts.append("\n" * (line - last) + text.replace("\n", " ").replace("\r", " ").replace("\t", " "))
            last, size = line, size + len(text)
    except OstensiveError as error:
        failure = error
    if parts:
        yield first, "".join(parts).encode()
    if failure:
        raise failure


def _items(source: Source) -> Iterator[tuple[int, str, Any]]:
    """The items of top-level arrays, and other top-level values, one at a time. No two get the same line number."""
    pieces = codecs.iterdecode(chunks(source), "utf-8")
    text, at, line, numbered, in_array, ended = "", 0, 1, 0, False, False
    while True:
        gap = _GAP.match(text, at)
        assert gap
        line, at = line + text.count("\n", at, gap.end()), gap.end()
        if text.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, end = _decode(text, at)
            if end < len(text) or ended:
                numbered = max(line, numbered + 1)
                yield numbered, text[at:end], value
                line, at = line + text.count("\n", at, end), end
                continue
        except RecursionError:
            raise source.error("the JSON is nested too deeply.", line) from None
        except json.JSONDecodeError as error:
            if ended and at == len(text):
                if in_array:
                    raise source.error("the JSON array is not closed, so the file may be cut short.", line) from None
                return
            # Near the end of what has been read, the value may only be incomplete.
            if ended or (error.pos < len(text) - 20 and not error.msg.startswith("Unterminated")):
                place = line + text.count("\n", at, error.pos)
                raise source.error(f"is not valid JSON: {error.msg} (column {error.colno}).", place) from None
        except ValueError:
            raise source.error("a number has too many digits.", line) from None
        if len(text) - at > MAX_VALUE:
            raise too_long(source, "the JSON value", line, MAX_VALUE)
        check_containers(source, text.count("{", at) + text.count("[", at), line)
        try:
            more = next(pieces, None)
        except UnicodeDecodeError as error:
            raise undecodable(source, line + text.count("\n", at) + error.object.count(b"\n", 0, error.start)) from None
        text, at, ended = text[at:] + (more or ""), 0, more is None
