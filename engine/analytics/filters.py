"""Choosing sessions with conditions such as `task=3`, `satisfaction>=4` or `query~ferry`."""

import json
import math
import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any
from unicodedata import normalize

import polars as pl

from ..errors import OstensiveError, unknown
from ..given import several
from ..replay.layers import is_among
from .fields import Fields, session_columns
from .searches import REFORMULATIONS, plain
from .suggestions import stems
from .tallies import Rows

MAX_FILTERS = 500
_FILTER = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^=!<>~]+)\s*(==|!=|<=|>=|!~|[=<>~])(.*)', re.DOTALL)
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TERMS = {"term": pl.lit(True), "kept_term": pl.col("at_risk") & ~pl.col("removed"), "dropped_term": pl.col("removed")}
WITHIN = (*_TERMS, "query", "reformulation")
"""Fields that a session has several of. A condition on one asks whether any of them matches."""


@dataclass(frozen=True)
class Filter:
    field: str
    relation: str
    """`=`, `~` or an order."""
    value: str
    negated: bool

    @classmethod
    def parse(cls, text: str) -> "Filter":
        match = _FILTER.fullmatch(str(text).encode(errors="replace").decode())
        if not match or not match[1].strip():
            raise OstensiveError(
                f"The filter {str(text)[:200]!r} should be a field, one of = != < <= > >= ~ !~, and a value, such as "
                '"satisfaction>=4". In a shell, put it in quotes.'
            )
        sign = match[2]
        return cls(_unquoted(match[1]), sign if sign in _ORDER else sign[-1], _unquoted(match[3]), sign[0] == "!")

    def refusal(self, reason: str) -> OstensiveError:
        return OstensiveError(f"In the filter on {self.field[:200]!r}, {reason}.")


def _unquoted(text: str) -> str:
    text = text.strip()
    if text.startswith('"'):
        with suppress(ValueError):
            text = json.loads(text).encode(errors="replace").decode()
    return normalize("NFC", text)


def parse_filters(where: Sequence[str] | str | None) -> tuple[Filter, ...]:
    where = several(where)
    if len(where) > MAX_FILTERS:
        raise OstensiveError(f"There can be at most {MAX_FILTERS} filters, not {len(where):,}.")
    return tuple(dict.fromkeys(map(Filter.parse, where)))


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_PARSERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "number": (_number, "a number"),
    "date": (date.fromisoformat, "a date such as 2026-01-31"),
    "flag": (lambda text: bool(("false", "true").index(text.lower())), "true or false"),
}


def _test(each: Filter, values: pl.Expr, kind: str) -> pl.Expr:
    if each.relation == "~":
        return values.cast(pl.String).str.to_lowercase().str.contains(each.value.lower(), literal=True)
    if each.relation == "=" and not each.value:
        return values.is_null()
    value: Any = each.value
    if kind in _PARSERS:
        parse, expected = _PARSERS[kind]
        try:
            value = parse(value)
        except ValueError:
            raise each.refusal(f"the value should be {expected}, not {value[:200]!r}") from None
    elif each.relation in _ORDER:
        with suppress(ValueError):
            value, values = _number(value), values.cast(pl.Float64, strict=False).fill_nan(None)
    return _ORDER.get(each.relation, operator.eq)(values, pl.lit(value))


def _streams(each: Filter, rows: Rows, languages: Sequence[str]) -> pl.Series:
    """The sessions that have a matching term, query or reformulation."""
    if each.field == "reformulation":
        return rows.read("searches", ["stream"], reformulation=each.value)["stream"]
    if each.field == "query":
        text = pl.select(plain(pl.lit(each.value))).item()
        if each.relation == "=":
            return rows.read("searches", ["stream"], query=text)["stream"]
        searches = rows.read("searches", ["stream", "query"])
        return searches.filter(pl.col("query").str.contains(text, literal=True))["stream"]
    found = [pl.Series("stream", [], pl.UInt64)]
    for language in languages:
        wanted = set(stems(each.value, language))
        columns = ["stream", "stem", "at_risk", "removed"]
        if episodes := [rows.read("episodes", columns, stem=stem) for stem in wanted]:
            sessions = pl.concat(episodes).filter(_TERMS[each.field]).group_by("stream").agg(pl.n_unique("stem"))
            found.append(sessions.filter(stem=len(wanted))["stream"])
    return pl.concat(found)


def _check_within(each: Filter) -> None:
    if each.relation != "=" and (each.field, each.relation) != ("query", "~"):
        raise each.refusal(f"only {'=, !=, ~ and !~' if each.field == 'query' else '= and !='} can be used")
    if each.field == "reformulation" and each.value not in REFORMULATIONS:
        raise unknown("reformulation", each.value, REFORMULATIONS)


def chosen(
    rows: Rows, fields: Fields, filters: Sequence[Filter], languages: Sequence[str], columns: dict[str, pl.Expr]
) -> pl.DataFrame:
    """`stream` and these columns for the sessions that pass. Several `=` on one field mean any of them."""
    groups: dict[object, list[pl.Expr]] = {}
    for each in filters:
        if each.field in WITHIN:
            _check_within(each)
            test = is_among("stream", _streams(each, rows, languages))
        else:
            test = _test(each, *fields.field(each.field, WITHIN))
        group = each.field if each.relation == "=" and not each.negated else each
        groups.setdefault(group, []).append(~test.fill_null(False) if each.negated else test)
    tests = [pl.any_horizontal(alternatives) for alternatives in groups.values()]
    if all(each.field.lower() != "practice" for each in filters):
        tests.append(~pl.col("practice"))
    sessions = session_columns(rows, [*tests, *columns.values()])
    return sessions.filter(tests).select("stream", **columns)
