"""Reading a timestamp, however it is spelled."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_YEAR, LAST_YEAR = 1900, 2199
# An epoch below the bound is in that unit. Each bound is over a thousand years away in its own unit, and in 1973 in
# the next one, so real times cannot be mistaken.
EPOCH_UNITS = ((10**11, 1_000_000), (10**14, 1_000), (10**17, 1))

DAY_AND_MONTH = r"([0-9]{1,2})[./-] ?([0-9]{1,2})[./-] ?([0-9]{4}|[0-9]{2})"
"""A date that does not say which of its first two numbers is the day."""

_NUMBER = re.compile(r"-?[0-9]{1,20}([.,][0-9]+)?")
_COMPACT = re.compile(r"(19|20)[0-9]{12}")
_COMPACT_DATE = re.compile(r"(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])")
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split()  # noqa: SIM905
_YEAR, _DAY, _NAME = r"(?P<year>[0-9]{4})", r"(?P<day>[0-9]{1,2})(?:ST|ND|RD|TH|\.)?", r"(?P<month>[A-Z]{3,9})\.?"
_CLOCK = (
    r"(?:(?:T|:|,? (?:AT )?)(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-9]{2})"
    r"(?:[:.](?P<second>[0-9]{2}(?:[.,][0-9]{1,9})?))? ?(?:(?P<half>[AP])\.?M\.?)?"
    r" ?(?P<utc>Z|UTC|GMT)? ?(?P<offset>[+-][0-9]{2}(?::?[0-9]{2})?)?(?: \([A-Z ]+\)| UTC)?)?"
)
_WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? )?"
_SPELLINGS = (
    rf"{_YEAR}[./年-](?P<month>[0-9]{{1,2}})[./月-]{_DAY}日?{_CLOCK}",
    rf"{_WEEKDAY}{_DAY}[ /-]{_NAME},?[ /-]{_YEAR}{_CLOCK}",
    rf"{_WEEKDAY}{_NAME} {_DAY},? {_YEAR}{_CLOCK}",
    rf"{_WEEKDAY}{_NAME} {_DAY}{_CLOCK} {_YEAR}",
)


def parse_time(value: object, zone: tzinfo = UTC) -> datetime:
    """The instant that `value` names, in UTC. A time without a zone is in `zone`."""
    try:
        moment = _read(value)
        moment = (moment if moment.tzinfo else _in_zone(moment, zone)).astimezone(UTC)
    except OverflowError:
        moment = None
    if moment is None or not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ValueError(f"is outside the years {FIRST_YEAR} to {LAST_YEAR}")
    return moment


def _in_zone(moment: datetime, zone: tzinfo) -> datetime:
    moment = moment.replace(tzinfo=zone)
    if zone is not UTC and moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(f"is skipped or comes twice in {zone}, as the clocks change then; add its offset from UTC")
    return moment


def _read(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    if isinstance(value, str):
        text = value.strip().upper()
        if _COMPACT_DATE.fullmatch(text):  # ISO 8601's basic form. As seconds, it would be in August 1970.
            return _from_iso(text)
        if number := _NUMBER.fullmatch(text):
            if _COMPACT.fullmatch(text):  # As milliseconds, it would be centuries away.
                return _from_iso(f"{text[:8]}T{text[8:]}")
            return _from_epoch(float(text.replace(",", ".")) if number[1] else int(text))
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            if iso := _as_iso(" ".join(text[:200].split())):
                return _from_iso(iso)
        if re.match(rf"{DAY_AND_MONTH}\b", text):
            raise ValueError("does not say which is the day and which the month; write it year first, as 2026-03-01")
        if re.fullmatch(r"[0-9][.,][0-9]+E\+[0-9]+", text):
            raise ValueError("was rounded by a spreadsheet; save the column with all its digits")
    raise ValueError("should be ISO 8601, such as 2026-03-01T09:30:00Z, or seconds or milliseconds since 1970")


def _as_iso(text: str) -> str | None:
    """A time spelled year first or with its month's English name. Zones such as CST mean several, and do not match."""
    match = next(filter(None, (re.fullmatch(spelling, text) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    named = (str(number) for number, name in enumerate(_MONTHS, 1) if name.startswith(match["month"]))
    month, hour = next(named, match["month"]), int(match["hour"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "P")
    clock = f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}"
    return f"{match['year']}-{month:0>2}-{match['day']:0>2}T{clock}{match['offset'] or ('Z' if match['utc'] else '')}"


def _from_iso(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("is not a date and time that exists") from None


def _from_epoch(number: float) -> datetime:
    for bound, microseconds in EPOCH_UNITS:
        if abs(number) < bound:
            return EPOCH + timedelta(microseconds=round(number * microseconds))
    return EPOCH + timedelta(microseconds=number // 1000)
