"""The cells of a file that a mapping names, as text columns under those names."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from ....engine.errors import unknown
from ....engine.tables import flattened
from ..reading.objects import objects
from ..reading.paths import follow, one_for_each
from ..reading.rows import Rows, bare
from ..reading.sources import Source, UnknownLayout
from ..reading.spellings import where
from ..reading.tables import as_text, object_rows, read_table
from .language import FILE, PLACEHOLDER, Reading


def named_cells(source: Source, reading: Reading, names: list[str]) -> Iterator[Rows]:
    from_name = _name_parts(source, reading.file_name)
    wanted = [name for name in names if name not in from_name]
    for rows in (_json if source.kind in ("json", "jsonl") else _table)(source, reading, wanted):
        cells = rows.frame.get_columns()
        if reading.missing:
            cells = [where(~each.str.strip_chars().is_in(reading.missing), each).alias(each.name) for each in cells]
        cells += [repeated(text, len(rows.lines)).alias(name) for name, text in from_name.items() if name in names]
        yield replace(rows, frame=pl.DataFrame(cells))


def repeated(text: str | None, count: int) -> pl.Series:
    return pl.repeat(text, count, dtype=pl.String, eager=True)


def _name_parts(source: Source, pattern: str | None) -> dict[str, str]:
    parts = {"name": source.file_name, "stem": source.file_name.rsplit(".", 1)[0]}
    if pattern:
        pieces = PLACEHOLDER.split(pattern)
        literal = [re.escape(piece).replace(r"\*", "[^/]*").replace("\\ ", " ") for piece in pieces[::2]]
        path = pl.Series([f"{source.name.replace(chr(92), '/').rpartition('/')[0]}/{source.file_name}"])
        found = path.str.extract_groups(f"(?i)(?:^|/)({'([^/]+?)'.join(literal)})$").struct.unnest().row(0)
        if found[0] is None:
            raise UnknownLayout(f"{source.name}: its name does not fit the mapping's file_name, {pattern!r}.")
        parts |= dict(zip(pieces[1::2], found[1:], strict=True))
    return {FILE + name: text for name, text in parts.items()}


def _json(source: Source, reading: Reading, names: list[str]) -> Iterator[Rows]:
    values = objects(source)
    if path := reading.rows:
        values = ((line, row) for line, value in values for row in one_for_each(value, path))
    for number, rows in enumerate(object_rows(source, values, names)):
        if not number and not source.named and all(cells.null_count() == len(cells) for cells in rows.frame):
            raise UnknownLayout(f"{source.name}: has none of the keys that the mapping names.")
        yield rows


def _table(source: Source, reading: Reading, names: list[str]) -> Iterator[Rows]:
    expected = {bare(part) for name in names for part in (name, name.partition(".")[0])}
    places = None
    for rows in read_table(source, lambda name: bare(name) in expected, reading.columns):
        places = places or {name: _place(source, name, rows.frame.columns, names) for name in names}
        cells = [_text(rows.frame[column], path).alias(name) for name, (column, path) in places.items()]
        yield replace(rows, frame=pl.DataFrame(cells))


def _matching(name: str, header: list[str]) -> list[str]:
    return [name] if name in header else [column for column in header if bare(column) == bare(name)]


def _place(source: Source, name: str, header: list[str], names: list[str]) -> tuple[str, str]:
    """The column that `name` means, and the path within its cells."""
    first, _, rest = name.partition(".")
    for found, path in ((_matching(name, header), ""), (_matching(first, header), rest)):
        if len(found) > 1:
            raise source.error(f"the mapping's {name!r} could be the column {' or '.join(map(repr, found))}.")
        if found:
            return found[0], path
    if name.startswith(FILE):
        raise source.error(f"the mapping uses {name!r}, but [read] has no file_name with {{{rest}}} in it.")
    reason = f'{unknown("column", name, header)} (For fixed text, write {{ value = "{name}" }}.)'
    if source.named or 2 * sum(bool(_matching(other, header)) for other in names) > len(names):
        raise source.error(reason)
    raise UnknownLayout(f"{source.name}: has no column {name!r}.")


def _text(cells: pl.Series, path: str) -> pl.Series:
    if path:
        return pl.Series([as_text(follow(cell, path)) for cell in cells.to_list()], dtype=pl.String)
    if cells.dtype == pl.String:
        return cells.replace("", None) if (cells == "").any() else cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype in (pl.Duration, pl.Binary):
        return pl.Series([as_text(cell) for cell in cells.to_list()], dtype=pl.String)
    return flattened(cells.alias("cells").to_frame()).to_series().cast(pl.String)
