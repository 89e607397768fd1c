"""Part of a table, and finding where a table's header is."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ....engine.arrays import Array
from ....engine.intake.batch import Records, Unreadable
from .sources import Source

MAX_COLUMNS = 5_000
MAX_CELLS = 4_000_000
"""In one part of a table that is built row by row."""
HEADER_ROWS = 50
"""How far down a header is looked for."""

_TOTALS = re.compile(r"(?i)(grand )?(totals?|sum|average|mean):?")

Expected = Callable[[str], object]
"""Whether a column's name is one that the caller looks for."""


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    """Text columns, or typed ones from Parquet. An empty cell is null."""
    lines: Array
    """Where each row starts in the file."""
    unreadable: list[tuple[int, Unreadable]] = field(default_factory=list)
    delimiter: str | None = None

    def rejected(self, source: Source) -> list[Records]:
        """The rows that could not be split into cells, as batches for `append`."""
        if not self.unreadable:
            return []
        lines, items = zip(*self.unreadable, strict=True)
        return [Records(items, source.name, lines)]


def bare(name: str) -> str:
    """What `Session ID`, `session_id` and `sessionId` have in common."""
    return "".join(filter(str.isalnum, name.casefold())) or name


def trimmed(cells: pl.Series) -> pl.Series:
    """Without spaces around them. A cell of spaces alone is empty."""
    stripped = cells.str.strip_chars()
    return cells if stripped.str.len_bytes().sum() == cells.str.len_bytes().sum() else stripped.replace("", None)


def find_header(rows: Sequence[Sequence[str | None]], expected: Expected | None) -> tuple[int, int]:
    """Which row is the header, below any titles, and how many expected names it has."""
    filled = [[cell.strip() for cell in row if cell and cell.strip()] for row in rows]
    known = [len({cell for cell in row if len(cell) < 200 and expected(cell)}) if expected else 0 for row in filled]
    if max(known, default=0) > 1:
        return known.index(max(known)), max(known)
    widest = max(map(len, filled), default=0)
    row = next((number for number, cells in enumerate(filled) if 2 * len(cells) > widest), 0)
    return row, known[row] if known else 0


def column_names(source: Source, header: Sequence[str | None], line: int, expected: Expected | None) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise source.error(f"has more than the limit of {MAX_COLUMNS:,} columns.", line)
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join((cell or "").replace("\0", "").split()) or f"column {number}"
        if name in names and expected and expected(name):
            raise source.error(f"two columns are named {name!r}. Rename or remove one.", line)
        while name in names:
            name += f" (column {number})"
        names[name] = None
    return list(names)


def without_filler(frame: pl.DataFrame, lines: Array, header: Sequence[str | None]) -> tuple[pl.DataFrame, Array]:
    """Leave out empty rows, and the header where files that were joined repeat it."""
    cells = [pl.col(name) for name in _plain(frame)]
    plain = frame.rename(dict(zip(frame.columns, _plain(frame), strict=True)))
    # One well-filled column rules out nearly every row, which spares the others.
    fullest = int(np.argmin(frame.null_count().row(0)))
    title = (header[fullest] or "").strip()
    suspect = plain.select(cells[fullest].str.strip_chars("\ufeff \t\xa0").fill_null("").is_in(["", title])).to_series()
    if not suspect.any():
        return frame, lines
    texts = [cell.str.strip_chars("\ufeff \t\xa0").fill_null("") for cell in cells]
    repeated = pl.all_horizontal(text == (name or "").strip() for text, name in zip(texts, header, strict=True))
    filler = plain.filter(suspect).select(repeated | pl.all_horizontal(text == "" for text in texts)).to_series()
    keep = np.ones(frame.height, bool)
    keep[suspect.arg_true().filter(filler).to_numpy()] = False
    return frame.filter(keep), lines[keep]


def without_totals(rows: Rows) -> Rows:
    """Reject a table's last row if it adds up the others, as it could pass for a session named Total."""
    label, *others = [cell.strip() for row in rows.frame.tail(1).rows() for cell in row if cell] or [""]
    if not (_TOTALS.fullmatch(label) and all(re.fullmatch(r"[-+0-9.,\s]*", cell) for cell in others)):
        return rows
    totals = Unreadable(", ".join([label, *others]), "looks like a row of totals; remove it")
    return Rows(rows.frame.head(-1), rows.lines[:-1], [*rows.unreadable, (int(rows.lines[-1]), totals)], rows.delimiter)


def _plain(frame: pl.DataFrame) -> list[str]:
    # `pl.col` would take a user's name such as `*` or `^a$` as a pattern.
    return [str(number) for number in range(frame.width)]


def commonest(values: Sequence[int]) -> int:
    return Counter(values).most_common(1)[0][0] if values else 0
