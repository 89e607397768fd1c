"""Reading a timestamp, however it is spelled."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_YEAR, LAST_YEAR = 1900, 2199
# An epoch below the bound is in that unit. Each bound is over a thousand years away in its own unit, and in 1973 in
# the next one, so real times cannot be mistaken.
EPOCH_UNITS = ((10**11, 1_000_000), (10**14, 1_000), (10**17, 1))

_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]+)?")


def parse_time(value: object, zone: tzinfo = UTC) -> datetime:
    """The instant that `value` names, in UTC. A time without a zone is in `zone`."""
    try:
        moment = _read(value)
        moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except OverflowError:
        moment = None
    if moment is None or not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ValueError(f"is outside the years {FIRST_YEAR} to {LAST_YEAR}")
    return moment


def _read(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    if isinstance(value, str):
        text = value.strip()
        if number := _NUMBER.fullmatch(text):
            return _from_epoch(float(text) if number[1] else int(text))
        try:
            return datetime.fromisoformat(text.upper())
        except ValueError:
            pass
    raise ValueError("should be ISO 8601, such as 2026-03-01T09:30:00Z, or seconds or milliseconds since 1970")


def _from_epoch(number: float) -> datetime:
    for bound, microseconds in EPOCH_UNITS:
        if abs(number) < bound:
            return EPOCH + timedelta(microseconds=round(number * microseconds))
    return EPOCH + timedelta(microseconds=number // 1000)
