"""Listing the sessions that pass a filter, a page at a time."""

from collections.abc import Sequence

import polars as pl

from ..results import Result
from ..tables import in_utc
from .overview import SHOWN_RATINGS
from .registry import MEASURES, Measure
from .selection import Part, Selection
from .sums import COUNT

MAX_PAGE = 10_000

_STARTED = pl.when(pl.col("clock") == "real").then("started")
_LABELS = ("session_id", "user_id", "condition", "task")
_COUNTS = ("events", "searches", "clicks", "judgements")


def measured(selection: Selection, part: Part, measures: Sequence[Measure], *plain: str) -> pl.DataFrame:
    """`stream`, the labels, and a column for each measure."""
    columns = {f"value{number}": selection.fields.value(each) for number, each in enumerate(measures)}
    rows = part.sessions(*_LABELS, *plain, started=_STARTED, **columns, simulated=pl.col("simulated"))
    taken = set(rows.columns)
    names = (f"rating.{each.name}" if each.name in taken else each.name for each in measures)
    return in_utc(rows).rename(dict(zip(columns, names, strict=True)))


def session_measures(selection: Selection, measures: Sequence[Measure]) -> pl.DataFrame:
    return measured(selection, selection.part(), measures).sort("started", "session_id", nulls_last=True).drop("stream")


def find_sessions(
    selection: Selection, sort: str, ascending: bool, limit: int, offset: int, more: Sequence[Measure]
) -> Result:
    fields = selection.fields
    key, kind = (_STARTED, "time") if sort == "started" else fields.field(sort, ["started"])

    def tally(part: Part) -> pl.DataFrame:
        return part.sessions("session_id", key=key).with_columns(pl.lit(1, pl.Int64).alias(COUNT))

    order = selection.sums(("order", sort), ["stream", "session_id", "key"], tally)
    page = order.top(offset + limit, [pl.col("key"), pl.col("session_id")], [not ascending, False]).slice(offset)
    ratings = [each for each in fields.ratings.values() if each.kind == "rating"][:SHOWN_RATINGS]
    shown = [*(MEASURES[name] for name in _COUNTS), *ratings, *more]
    if kind == "number":
        shown.append(fields.measure(sort))
    shown = list({each.name: each for each in shown}.values())
    rows = measured(selection, selection.part(page["stream"]), shown, "first_query")
    rows = page.select("stream").join(rows, on="stream", maintain_order="left").cast(dict.fromkeys(_COUNTS, pl.Int64))
    return Result(total=selection.sessions, simulated=selection.simulated, sessions=rows.drop("stream"))
