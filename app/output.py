"""Printing a command's result, or saving it."""

import re
import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..engine import OstensiveError
from ..engine.results import Summary

if TYPE_CHECKING:
    import polars as pl

FORMATS = ("table", "json", "csv")
MAX_CELL = 100
MAX_TABLE_ROWS = 10_000
# Logged text must not reach a terminal as control codes.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Columns that describe a whole result. Where they have one value, a table says it once.
_ABOUT = ("evidence", "relevant", "unknown_text", "basis")


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str) -> None:
    click.echo(_printable(message), err=True)


def deliver(result: Any, output: str, to: Path | None = None) -> None:
    """Print or save the result. If it counts rejected records, list the first and end with status 1."""
    from ..engine.tables import to_csv, to_json

    if to is not None:
        _save(result, to)
    elif output == "json":
        click.echo(to_json(result))
    elif output == "csv":
        click.echo("\n".join(map(to_csv, _frames(result))), nl=False)
    elif text := _as_text(result):
        click.echo(text)
    if isinstance(result, Summary) and result.rejected:
        for rejection in result.rejections:
            say(f"Rejected {rejection}")
        if (more := result.rejected - len(result.rejections)) > 0:
            say(f"... and {more:,} more.{'' if result.get('dry_run') else ' `ostensive rejected` lists them.'}")
        sys.exit(1)


def _frames(result: Any) -> list["pl.DataFrame"]:
    import polars as pl

    if not isinstance(result, dict):
        return [result if isinstance(result, pl.DataFrame) else pl.DataFrame({"value": [result]})]
    return [value for value in result.values() if isinstance(value, pl.DataFrame)] or [pl.DataFrame([dict(result)])]


def _save(result: Any, to: Path) -> None:
    from ..engine.tables import to_csv, to_json

    frames, suffix = _frames(result), to.suffix.lower()
    if suffix == ".json":
        to.write_text(to_json(result), encoding="utf-8")
    elif suffix == ".csv":
        to.write_text("\n".join(map(to_csv, frames)), encoding="utf-8")
    elif suffix == ".parquet" and len(frames) == 1:
        with to.open("wb") as file:
            frames[0].write_parquet(file, compression="lz4")
    else:
        raise OstensiveError(f"--to needs a file ending in {'.parquet, ' if len(frames) == 1 else ''}.csv or .json.")
    say(f"Wrote {sum(frame.height for frame in frames):,} rows to {to}.")


def _as_text(result: Any) -> str:
    import polars as pl

    if isinstance(result, pl.DataFrame):
        return _table(result)
    if not isinstance(result, dict):
        return "" if result is None else _printable(str(result))
    lines = [
        f"\n{name}\n{_table(value)}" if isinstance(value, pl.DataFrame) else f"{name}: {_cell(value, None)}"
        for name, value in sorted(result.items(), key=lambda item: isinstance(item[1], pl.DataFrame))
    ]
    return "\n".join(lines).lstrip("\n")


def _cell(value: Any, limit: int | None = MAX_CELL) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.0001 else f"{value:.4f}"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    text = "" if value is None else _printable(str(value).replace("\n", " "))
    return text if limit is None or len(text) <= limit else text[: limit - 3] + "..."


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _table(frame: "pl.DataFrame") -> str:
    if not frame.height:
        return "(no rows)"
    if "basis" in frame.columns and all(frame[name].n_unique() == 1 for name in _ABOUT if name in frame.columns):
        say("; ".join(f"{name}: {frame[name][0]}" for name in _ABOUT if name in frame.columns))
        frame = frame.drop(_ABOUT, strict=False)
    if frame.height > MAX_TABLE_ROWS:
        say(f"Showing {MAX_TABLE_ROWS:,} of {frame.height:,} rows. --output csv and --to FILE give them all.")
    columns = []
    for values in frame.head(MAX_TABLE_ROWS):
        cells = [_cell(values.name), *map(_cell, values.to_list())]
        width = max(map(_width, cells))
        gaps = [" " * (width - _width(cell)) for cell in cells]
        right = values.dtype.is_numeric()
        columns.append([gap + cell if right else cell + gap for gap, cell in zip(gaps, cells, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
