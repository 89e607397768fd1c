"""The two tagged formats of test collections: SMART's dotted lines, and TREC's SGML."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..files.reading.lines import MAX_RECORD, blocks, decoded, too_long
from ..files.reading.sources import Source

_SMART_START = re.compile(r"(?m)^\.I(?=\s)")
_SMART_FIELD = re.compile(r"(?m)^\.([A-Z])[ \t]*\r?$")
_MARKUP = re.compile(r"<!--[^<>]*-->|</?[A-Za-z!][^<>]*>")


class Entry(NamedTuple):
    line: int
    text: str


def entries(source: Source, start: re.Pattern[str]) -> Iterator[Entry]:
    """The text from each match of `start` to the next."""
    rest, line = "", 1
    for first, data in blocks(source):
        text, at = rest + decoded(source, data, first), 0
        for match in start.finditer(text, 1):
            if start.match(text, at):
                yield Entry(line, text[at : match.start()])
            line, at = line + text.count("\n", at, match.start()), match.start()
        rest = text[at:]
        if len(rest) > MAX_RECORD:
            raise too_long(source, "the record", line)
    if start.match(rest):
        yield Entry(line, rest)


def is_smart(source: Source) -> bool:
    return re.match(r"\s*(#.*\s*)?\.I[ \t]+\S+\s*\n\.[A-Z]\s", source.head[:2000]) is not None


def smart_records(source: Source) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Each record's line, id and fields by letter."""
    for line, text in entries(source, _SMART_START):
        name, *parts = _SMART_FIELD.split(text[2:])
        fields: dict[str, str] = {}
        for letter, value in zip(parts[::2], parts[1::2], strict=True):
            fields[letter] = " ".join([*fields.get(letter, "").split(), *value.split()])
        yield line, unpadded(name.strip()), fields


def unpadded(name: str) -> str:
    """Topics are numbered 001 where their qrels say 1."""
    return name.lstrip("0") or "0" if name.isdecimal() else name


def opening(tag: str) -> re.Pattern[str]:
    return re.compile(rf"<(?:{tag})(?:\s[^<>]*)?>", re.IGNORECASE)


def taken_out(text: str, tag: str) -> tuple[str | None, str]:
    """The content of the first such element, and the text without it. One that is not closed ends at the next tag."""
    start = opening(tag).search(text)
    if not start:
        return None, text
    end = re.compile(rf"</(?:{tag})\s*>", re.IGNORECASE).search(text, start.end()) or _MARKUP.search(text, start.end())
    stop = end.start() if end else len(text)
    return text[start.end() : stop], f"{text[: start.start()]} {text[stop:]}"


def plain(markup: str | None) -> str:
    """Without tags and entities, as one line."""
    return " ".join(html.unescape(_MARKUP.sub(" ", (markup or "").replace("<![CDATA[", "").replace("]]>", ""))).split())
