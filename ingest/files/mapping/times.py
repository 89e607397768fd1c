"""A mapped column as instants."""

from datetime import UTC, datetime, tzinfo

import polars as pl

from ....engine.intake.cells import read_cells
from ....engine.intake.sources import zone_named
from ....schemas.times import EPOCH, parse_time
from ....schemas.values import Kind
from ..reading.spellings import where
from .language import Value

TIME = pl.Datetime("us", "UTC")
_MICROSECONDS = {"us": 1, "ms": 1e3, "s": 1e6, "minutes": 6e7, "spreadsheet": 864e8}
_SPREADSHEET_EPOCH = 25_569
"""Days from 30 December 1899, where spreadsheets count from, to 1970."""
_LATEST = 7e15
_ELAPSED = r"^(?:1899-12-3[01] )?(?:([0-9]{1,6}):)?([0-9]{1,6}):([0-9]{2}(?:\.[0-9]+)?)$"


def read_times(cells: pl.Series, value: Value, zone: tzinfo) -> tuple[pl.Series, pl.Series | None]:
    """The times, and the reason for each cell that is not one."""
    zone = UTC if value.relative else zone_named(value.zone) if value.zone else zone
    if value.format:
        return _one_by_one(cells, _by_format(cells, value.format, zone), value.format, zone)
    if value.unit == "spreadsheet":
        # Days are only precise to about a microsecond, and name a local time.
        local = _scaled(((cells.cast(pl.Float64, strict=False) - _SPREADSHEET_EPOCH) * 864e5).round(), 1e3)
        return _one_by_one(local.dt.replace_time_zone(None).cast(pl.String).fill_null(cells), None, None, zone)
    if value.unit or value.relative:
        times = _scaled(cells.cast(pl.Float64, strict=False), _MICROSECONDS[value.unit or "s"])
        if times.null_count() > cells.null_count():
            parts = cells.str.extract_groups(_ELAPSED).struct.unnest().cast(pl.Float64)
            hours, minutes, seconds = parts.get_columns()
            times = times.fill_null(_scaled(hours.fill_null(0) * 3600 + minutes * 60 + seconds, 1e6))
        unread = times.is_null() & cells.is_not_null()
        reason = "'" + cells.str.head(60) + f"' should be a time in {value.unit or 's'}, or such as 1:02:30"
        return times, where(unread, reason) if unread.any() else None
    return _one_by_one(cells, read_cells(cells, Kind.TIME, zone), None, zone)


def _scaled(numbers: pl.Series, microseconds: float) -> pl.Series:
    scaled = (numbers * microseconds).round()
    return where(scaled.abs() < _LATEST, scaled).cast(pl.Int64).cast(TIME)


def _by_format(cells: pl.Series, layout: str, zone: tzinfo) -> pl.Series | None:
    """Polars is quick, and Python has the last word: only directives that both read alike are tried here."""
    if any(piece[:1] not in "YmdHMSf" or not piece for piece in layout.split("%")[1:]):
        return None
    if "%f" in layout.replace(".%f", "") or not all(part in layout for part in ("%Y", "%m", "%d", "%H", "%M")):
        return None
    try:
        local = cells.str.to_datetime(layout.replace(".%f", "%.f"), time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        return None
    return read_cells(local, Kind.TIME, zone)


def _one_by_one(
    cells: pl.Series, quick: pl.Series | None, layout: str | None, zone: tzinfo
) -> tuple[pl.Series, pl.Series | None]:
    """Read in Python the cells that have no `quick` result."""
    times = pl.repeat(None, len(cells), dtype=TIME, eager=True) if quick is None else quick.cast(pl.Int64).cast(TIME)
    if times.null_count() == cells.null_count():
        return times, None
    read: dict[str, int] = {}
    reasons: dict[str, str] = {}
    for text in cells.filter(times.is_null()).drop_nulls().unique():
        try:
            moment = parse_time(_formatted(text, layout) if layout else text, zone)
            read[text] = (moment - EPOCH) // datetime.resolution
        except ValueError as error:
            reasons[text] = f"{text[:60]!r} {error}"
    if read:
        times = times.fill_null(cells.replace_strict(read, default=None, return_dtype=pl.Int64).cast(TIME))
    return times, cells.replace_strict(reasons, default=None, return_dtype=pl.String) if reasons else None


def _formatted(text: str, layout: str) -> datetime:
    try:
        moment = datetime.strptime(text, layout)
    except Exception:  # A directive given twice is a regular expression's error.
        raise ValueError(f"does not fit the format {layout!r}") from None
    return moment if has_year(layout) else moment.replace(year=EPOCH.year)


def has_year(layout: str) -> bool:
    return any(directive in layout for directive in ("%Y", "%y", "%G", "%c", "%x"))
