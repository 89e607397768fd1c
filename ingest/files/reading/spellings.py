"""Numbers and dates as spreadsheets write them, where one cell alone cannot say what it means.

A file's other cells may settle it: `2,5` shows that commas are decimal, and `25/03/2026` that days come first.
Where nothing does, the user is asked.
"""

import polars as pl

from ....engine.arrays import Array
from ....engine.notes import note
from ....schemas.times import DAY_AND_MONTH
from .sources import Source

_SPACE = r"[ '’\u00a0\u202f]"
_SPELLED = {
    "comma": rf"^[-+]?(?:[0-9]*|[1-9][0-9]{{0,2}}(?:(?:\.|{_SPACE})[0-9]{{3}})+)(?:,[0-9]+(?:[eE][-+]?[0-9]+)?)?$",
    "point": rf"^[-+]?(?:[0-9]*|[1-9][0-9]{{0,2}}(?:(?:,|{_SPACE})[0-9]{{3}})+)(?:\.[0-9]+(?:[eE][-+]?[0-9]+)?)?$",
}
_DATE = rf"^\s*{DAY_AND_MONTH}((?:[ ,T].*)?)$"
_FLOATED = r"^(0|[1-9][0-9]*)\.0$"
_SERIAL = r"^(?:3[5-9]|[45][0-9])[0-9]{3}(?:[.,][0-9]+)?$"
_COMPACT = r"^((?:19|20)[0-9]{2})(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])((?:[01][0-9]|2[0-3])[0-5][0-9])?$"


def where(condition: pl.Series, chosen: pl.Series | None, otherwise: pl.Series | None = None) -> pl.Series:
    return pl.select(pl.when(condition).then(chosen).otherwise(otherwise)).to_series()


def first_of(chosen: pl.Series, cells: pl.Series, lines: Array) -> tuple[str, int]:
    row = chosen.arg_true()[0]
    return cells[row], int(lines[row])


class Spellings:
    """What one file has shown of its habits so far."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._dates, self._told = source.settings.dates, False
        self._decimals = {source.settings.decimal} if source.settings.decimal else set()
        self._floated: dict[str, bool] = {}

    def numbers(self, columns: list[pl.Series], lines: Array, delimiter: str | None) -> list[pl.Series]:
        """With decimal points, and no marks between thousands."""
        # A file is saved with semicolons where commas are decimal, so there even a point is in doubt.
        doubtful = delimiter == ";" or "comma" in self._decimals
        marks = rf"[,.]|{_SPACE}" if doubtful else rf",|{_SPACE}"
        if not any(cells.str.contains(marks).any() for cells in columns):
            return columns
        columns = [cells.str.strip_chars() for cells in columns]
        fits = [[cells.str.contains(pattern) for pattern in _SPELLED.values()] for cells in columns]
        if not self._source.settings.decimal:
            self._decimals |= {"comma" for comma, point in fits if (comma & ~point).any()}
            self._decimals |= {"point" for comma, point in fits if (point & ~comma).any()}
        respelled = []
        for cells, (comma, point) in zip(columns, fits, strict=True):
            either = comma & point & cells.str.contains("[,.]" if doubtful or self._decimals else ",")
            if len(self._decimals) != 1 and either.any():
                value, line = first_of(either, cells, lines)
                reason = f"the mark in {value!r} could be decimal or stand between thousands."
                raise self._source.error(f"{reason} Add --decimal comma or --decimal point.", line)
            as_comma = cells.str.replace_all(rf"\.|{_SPACE}", "").str.replace(",", ".", literal=True)
            as_point = where(point, cells.str.replace_all(f",|{_SPACE}", ""), cells)
            chosen = comma if self._decimals == {"comma"} else comma & ~point
            respelled.append(where(chosen, as_comma, as_point).alias(cells.name))
        return respelled

    def ids(self, field: str, cells: pl.Series, lines: Array) -> pl.Series:
        """Ids that were saved as numbers, as they were before. Other fields are left as they are."""
        if not field.endswith("_id") or cells.null_count() == len(cells):
            return cells
        # A spreadsheet saves a long number as 1.23457E+11, which would merge all the ids that start alike.
        suspect = cells.str.contains("E+", literal=True).any()
        if suspect and (rounded := cells.str.contains(r"^[0-9](?:[.,][0-9]+)?E\+[0-9]+$")).any():
            value, line = first_of(rounded, cells, lines)
            reason = f"the {field} {value!r} was rounded by a spreadsheet. Save the column with all its digits."
            raise self._source.error(reason, line)
        # pandas writes 12 as 12.0 throughout a column that has gaps, but not in `results` or in the documents' file.
        if field not in self._floated:
            self._floated[field] = bool(cells.null_count() and cells.str.contains(_FLOATED).all())
            if self._floated[field]:
                note(f"{self._source.name}: every {field} is a whole number with .0 after it, and is read without.")
        return cells.str.replace(_FLOATED, "${1}") if self._floated[field] else cells

    def times(self, cells: pl.Series, lines: Array) -> pl.Series:
        """With dates year first. Only for times that are meant to be real."""
        sample = cells.drop_nulls().head(1000)
        if len(sample) and sample.str.contains(_SERIAL).all():
            value, line = first_of(cells.is_not_null(), cells, lines)
            advice = 'Format the column as dates, or use a mapping with unit = "spreadsheet" or relative = true.'
            raise self._source.error(f"the time {value!r} looks like a spreadsheet's day number. {advice}", line)
        if len(sample) and sample.str.contains(_COMPACT).all():  # As epochs, they would all be in the 1970s.
            return cells.str.replace(_COMPACT, "${1}-${2}-${3}T${4}").str.strip_suffix("T")
        if len(sample) and not self._told and sample.str.contains(r"^[0-9]{1,7}(?:[.,][0-9]+)?$").all():
            self._told = True
            advice = "If they count from a session's start, give log_clock `relative`, or relative = true in a mapping."
            note(f"{self._source.name}: times such as {sample[-1]!r} are read as seconds since 1970. {advice}")
        dated = cells.str.contains(rf"^\s*{DAY_AND_MONTH}")
        if not dated.any():
            return cells
        first, second, year, rest = cells.str.extract_groups(_DATE).struct.unnest().get_columns()
        self._dates = self._dates or self._order(cells, lines, first.cast(pl.Int8), second.cast(pl.Int8), year)
        day, month = (second, first) if self._dates == "month-first" else (first, second)
        century = where(year.str.len_bytes() == 2, year.cast(pl.Int16).ge(69).replace_strict({True: "19", False: "20"}))
        clock = rest.str.replace(r"^,? +([0-9]:)", " 0${1}").str.replace(r"^( [0-9]{2}:[0-9]{2})$", "${1}:00")
        iso = century.fill_null("") + year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + clock
        return iso.fill_null(cells).alias(cells.name)

    def _order(
        self, cells: pl.Series, lines: Array, first: pl.Series, second: pl.Series, year: pl.Series
    ) -> str | None:
        short = year.str.len_bytes() == 2  # Then even the year could come first.
        shown = {"day-first": (first > 12) & (second <= 12), "month-first": (second > 12) & (first <= 12)}
        orders = [order for order, proof in shown.items() if proof.any()]
        if len(orders) == 1 and not short.any():
            value, line = first_of(shown[orders[0]], cells, lines)
            note(f"{self._source.name}: dates are read {orders[0]}, as line {line} has {value!r}.")
            return orders[0]
        if (unclear := (first != second) | short).any():
            value, line = first_of(unclear, cells, lines)
            reason = f"{value!r} does not say which is the day and which the month."
            raise self._source.error(f"{reason} Add --dates day-first or --dates month-first.", line)
        return None
