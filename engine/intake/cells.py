"""Reading a whole column as one kind of value. A cell that is not plainly of that kind comes out null."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo

import numpy as np
import polars as pl

from ...schemas.times import EPOCH_UNITS, FIRST_YEAR, LAST_YEAR
from ...schemas.values import MAX_ID, MAX_INTEGER, WHITE_SPACE, Kind
from .rows import DTYPES

_HEX = "[0-9a-fA-F]"
_ESCAPE = rf'\\(?:["\\/bfnrt]|u(?:[0-9a-cA-CefEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}))'  # noqa: E501
JSON_STRING = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'
JSON_INTEGER = r"(?:0|-?[1-9][0-9]{0,17})"
JSON_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?"


def json_list(item: str) -> str:
    return rf"\[ *(?:{item}(?: *, *{item})* *)?\]"


_ARROW_ROWS = 1_000
_CLOCK = r"[0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,9})?"
_TIME_FORMATS = [
    (rf"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}{joint}{_CLOCK}{pattern}$", f"%Y-%m-%d{joint}%H:%M:%S%.f{suffix}")
    for joint in "T "
    for pattern, suffix in (("Z", "Z"), (r"[+-](?:0[0-9]|1[0-4]):[0-5][0-9]", "%:z"), ("", ""))
]


def read_cells(cells: pl.Series, kind: Kind, zone: tzinfo) -> pl.Series:
    if kind is Kind.TIME:
        times = _times(cells, zone)
        return _where(times.is_between(datetime(FIRST_YEAR, 1, 2), datetime(LAST_YEAR, 12, 30)), times)
    dtype, is_text = cells.dtype, cells.dtype == pl.String
    if kind is Kind.LIST:
        if is_text:
            cells = _matching(cells, json_list(JSON_STRING)).str.json_decode(DTYPES[kind])
        if isinstance(cells.dtype, pl.List) and (cells.dtype.inner == pl.String or cells.dtype.inner.is_integer()):
            return _lists(cells.cast(DTYPES[kind]))
    elif kind is Kind.FLAG:
        if is_text:
            spellings = {"true": True, "false": False, "1": True, "0": False}
            return cells.str.to_lowercase().replace_strict(spellings, default=None, return_dtype=pl.Boolean)
        if dtype == pl.Boolean:
            return cells
    elif kind is Kind.NUMBER:
        if is_text or dtype.is_integer() or dtype.is_float():
            return (_matching(cells, JSON_NUMBER) if is_text else cells).cast(pl.Float64)
    elif is_text:
        return _matching(cells, JSON_INTEGER).cast(pl.Int64) if kind is Kind.INTEGER else cells
    elif kind is not Kind.CHOICE and (dtype.is_integer() or dtype.is_float()):
        if dtype.is_float():
            cells = _where((cells == cells.floor()) & (cells.abs() <= MAX_INTEGER), cells)
        return cells.cast(pl.Int64, strict=False).cast(DTYPES[kind])
    return _nulls(cells, kind)


def _nulls(cells: pl.Series, kind: Kind) -> pl.Series:
    return pl.Series(cells.name, [None]).cast(DTYPES[kind]).new_from_index(0, len(cells))


def _where(condition: pl.Series, cells: pl.Series) -> pl.Series:
    return cells if condition.all() else pl.select(pl.when(condition).then(cells)).to_series().alias(cells.name)


def _matching(cells: pl.Series, pattern: str) -> pl.Series:
    return _where(cells.str.contains(f"^{pattern}$"), cells)


def plain_ids(ids: pl.Series) -> pl.Series:
    """Null for each id that is not already as Pydantic would leave it."""
    sizes = ids.str.len_bytes()
    # Ids nearly always consist of visible ASCII, which can be told of them all at once.
    letters = np.frombuffer(ids.str.join("").cast(pl.Binary).item(), np.uint8)
    shortest, longest = sizes.min(), sizes.max()
    if shortest and isinstance(longest, int) and longest <= MAX_ID and ord("!") <= letters.min() <= letters.max() < 127:
        return ids
    return _where(sizes.is_between(1, MAX_ID) & (ids.str.normalize("NFC").str.strip_chars(WHITE_SPACE) == ids), ids)


def _lists(cells: pl.Series) -> pl.Series:
    items = plain_ids(cells.explode(empty_as_null=False, keep_nulls=False))
    if not items.null_count():
        return cells
    owners = np.repeat(np.arange(len(cells)), cells.list.len().fill_null(0).to_numpy())
    return _where(pl.Series(np.bincount(owners[items.is_null().to_numpy()], minlength=len(cells)) == 0), cells)


def _times(cells: pl.Series, zone: tzinfo) -> pl.Series:
    dtype = cells.dtype
    if isinstance(dtype, pl.Datetime):
        return _in_utc(cells.dt.cast_time_unit("us"), zone)
    if dtype.is_integer() or dtype.is_float():
        return _from_epoch(cells.cast(pl.Float64 if dtype.is_float() else pl.Int64, strict=False))
    times = _nulls(cells, Kind.TIME)
    if dtype != pl.String:
        return times
    for pattern, layout in _TIME_FORMATS:
        if (fits := cells.str.contains(pattern)).any():
            read = _in_utc(_parsed_times(_where(fits, cells), layout), UTC if layout.endswith("Z") else zone)
            times = read if times.null_count() == len(times) else times.fill_null(read)
            if times.null_count() == cells.null_count():
                return times
    whole = _matching(cells, r"[1-9](?:[0-9]{8,12}|[0-9]{15})").cast(pl.Int64)
    fractional = _matching(cells, r"[1-9][0-9]{8,12}\.[0-9]{1,9}").cast(pl.Float64)
    return times.fill_null(_from_epoch(whole)).fill_null(_from_epoch(fractional))


def _parsed_times(texts: pl.Series, layout: str) -> pl.Series:
    if len(texts) >= _ARROW_ROWS:
        import pyarrow as pa

        # Arrow is ten times quicker, but gives up on the whole column at an impossible date or a seventh decimal.
        with suppress(pa.ArrowInvalid):
            return pl.Series(texts.to_arrow().cast(pa.timestamp("us", "UTC" if layout[-1] in "Zz" else None)))
    return texts.str.to_datetime(layout, time_unit="us", strict=False, cache=False)


def _in_utc(times: pl.Series, zone: tzinfo) -> pl.Series:
    assert isinstance(times.dtype, pl.Datetime)
    if times.dtype.time_zone is None and zone is not UTC:
        name = getattr(zone, "key", None)
        if name is None:
            return _nulls(times, Kind.TIME)
        # Polars knows no daylight saving after 2099.
        times = _where(times.dt.year() < 2099, times).dt.replace_time_zone(name, ambiguous="null", non_existent="null")
    return times.cast(pl.Int64).cast(DTYPES[Kind.TIME])


def _from_epoch(numbers: pl.Series) -> pl.Series:
    number = pl.col(numbers.name)
    scaled = pl.coalesce(pl.when(number.is_between(0, bound - 1)).then(number * unit) for bound, unit in EPOCH_UNITS)
    rounded = scaled.round() if numbers.dtype.is_float() else scaled
    return numbers.to_frame().select(rounded.cast(pl.Int64, strict=False).cast(DTYPES[Kind.TIME])).to_series()
