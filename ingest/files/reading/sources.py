"""One file to be read, and what can be told from its first bytes."""

import codecs
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ....engine.errors import OstensiveError

HEAD_BYTES = 256_000
KINDS = ("jsonl", "json", "csv", "tsv", "spreadsheet", "parquet")
"""The kinds of file that hold rows. A source may also be `xml` or `binary`."""


class UnknownLayout(OstensiveError):
    """The file is not in a format that is being read. Within a folder or an archive it is skipped."""

    draft: str | None = None
    """A mapping that might read it."""


@dataclass(frozen=True)
class Settings:
    """What the user says about files that cannot say it themselves."""

    kind: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    dates: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise OstensiveError(
                f"There is no encoding {self.encoding!r}. Try windows-1252, gb18030 or shift_jis."
            ) from None
        if self.delimiter is not None and not re.fullmatch(r"[\t\x01\x1f !#-/:-@\[-`{-~]", self.delimiter):
            raise OstensiveError(
                f"The delimiter should be one punctuation mark, a space or a tab, not {self.delimiter!r}."
            )
        for name, choices in (("dates", ("day-first", "month-first")), ("decimal", ("comma", "point"))):
            if getattr(self, name) not in (None, *choices):
                raise OstensiveError(f"{name} should be {' or '.join(choices)}, not {getattr(self, name)!r}.")


@dataclass
class Source:
    name: str
    """As shown in messages and kept with rejected records."""
    stream: IO[bytes]
    """Its bytes, unpacked. Take them through `rewound`."""
    settings: Settings = Settings()
    path: Path | None = None
    """Set if it is a plain file on disk."""
    named: bool = True
    """False if it was found in a folder or an archive."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows gave no record, by the reason."""
    sample: list[dict[str, Any]] | None = None
    """Kept by `first_objects`, as every format asks for it."""

    def rewound(self) -> IO[bytes]:
        self.stream.seek(0)
        return self.stream

    def error(self, reason: str, line: int | None = None) -> OstensiveError:
        return OstensiveError(f"{self.name}{f', line {line}' if line else ''}: {reason}")

    @property
    def file_name(self) -> str:
        return re.sub(r"(?i)\.(gz|bz2|xz)$", "", PurePosixPath(self.name.replace("\\", "/")).name)

    @cached_property
    def first_bytes(self) -> bytes:
        return self.rewound().read(HEAD_BYTES)

    @cached_property
    def encoding(self) -> str:
        """UTF-8, unless a byte-order mark or the user says otherwise."""
        marked = json.detect_encoding(self.first_bytes)
        return codecs.lookup(self.settings.encoding or marked).name if marked == "utf-8" else marked

    @cached_property
    def head(self) -> str:
        """The start of its text, for recognising it."""
        return self.first_bytes.decode(self.encoding, errors="replace")

    @cached_property
    def kind(self) -> str:
        """One of `KINDS`, `xml` or `binary`."""
        if self.settings.kind:
            return self.settings.kind
        if self.first_bytes.startswith(b"PAR1"):
            return "parquet"
        if self.first_bytes.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return "spreadsheet"
        suffix, text = PurePosixPath(self.file_name).suffix.lower(), self.head.lstrip()
        if re.match(r"\[\s*[{\]]", text):
            return "json"
        if re.match(r'\{\s*["}]', text):
            whole_lines = re.search(r"(?m)^\{.*\}\s*?$", text) or suffix in (".jsonl", ".ndjson")
            return "jsonl" if whole_lines and not re.match(r"\{[ \t]*[\r\n]", text) else "json"
        if suffix in (".jsonl", ".ndjson", ".json"):
            return "json" if suffix == ".json" else "jsonl"
        if text.count("\0", 0, 4096) > (40 if suffix in (".csv", ".tsv") else 0):
            return "binary"
        if suffix in (".csv", ".tsv"):
            return "csv"
        return "xml" if text.startswith("<") else "jsonl" if re.search(r'(?m)^\{".*\}\s*?$', text) else "csv"
