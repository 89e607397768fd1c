"""A study at a glance, and what there is to choose from in it."""

import polars as pl

from ..replay.kept import kept_tables
from ..results import Result
from ..store import Store
from .fields import DAY
from .selection import Part, Selection, in_order
from .summaries import summarise
from .sums import COUNT, counted
from .tallies import Rows, tallies_of

LISTED_VALUES = 1_000
SHOWN_RATINGS = 8

_COUNTS = ("events", "searches", "clicks", "judgements")


def studies(store: Store) -> pl.DataFrame:
    def tally(rows: Rows) -> pl.DataFrame:
        sessions = rows.read("sessions", ["study", "stream", "person", "events", "simulated"])
        users = pl.col("person").filter(pl.col("person") != pl.col("stream")).n_unique()
        return counted(sessions, ["study"], pl.sum("events", "simulated"), users=users)

    with kept_tables(store) as kept:
        sums = tallies_of(store).get(kept, None, "studies", ["study"], tally, by_person=True).all()
    counts = pl.col(COUNT).alias("sessions"), pl.col("users"), pl.col("events")
    return sums.select("study", *(each.cast(pl.Int64) for each in counts), pl.col("simulated") > 0).sort("study")


def _values(selection: Selection, label: str) -> list[str]:
    if not selection.totals[label].sum():
        return []
    sums = selection.sums(("values", label), [label], lambda part: counted(part.sessions(label).drop_nulls(), [label]))
    commonest = sums.top(LISTED_VALUES, [pl.col(COUNT), pl.col(label)], [True, False])
    return in_order(commonest, [label])[label].to_list()


def _days(selection: Selection) -> pl.DataFrame:
    def tally(part: Part) -> pl.DataFrame:
        return counted(part.sessions("searches", date=DAY).drop_nulls("date"), ["date"], pl.sum("searches"))

    return selection.sums("days", ["date"], tally).all().sort("date").rename({COUNT: "sessions"})


def facets(selection: Selection) -> Result:
    dates = _days(selection)["date"]
    return Result(
        study=selection.study,
        sessions=selection.sessions,
        practice=int(selection.totals.filter("practice")[COUNT].sum()),
        simulated=selection.simulated,
        conditions=_values(selection, "condition"),
        tasks=_values(selection, "task"),
        ratings=list(selection.fields.ratings),
        first_date=None if dates.is_empty() else dates[0].isoformat(),
        last_date=None if dates.is_empty() else dates[-1].isoformat(),
        default_by=selection.default_by(),
    )


def measures(selection: Selection) -> pl.DataFrame:
    fields = selection.fields
    rows = [(each.name, each.kind, fields.is_logged(each), each.description) for each in fields.measures().values()]
    return pl.DataFrame(rows, ["measure", "kind", "logged", "description"], orient="row")


def overview(selection: Selection, by: str | None) -> Result:
    by, fields = by or selection.default_by(), selection.fields
    group, keys = fields.field(by)[0], ["group", "whole"]

    def tally(part: Part) -> pl.DataFrame:
        sessions = part.sessions("person", *_COUNTS, group=group)
        # A person can be in several groups, so the whole is not the sum of the groups.
        parts = [
            counted(sessions, each, pl.sum(*_COUNTS), people=pl.n_unique("person")).with_columns(whole=not each)
            for each in (["group"], [])
        ]
        return pl.concat(parts, how="diagonal")

    sums = selection.sums(("overview", by), keys, tally, by_person=True).all()
    unlogged = {name: pl.lit(None, pl.Int64) for name in _COUNTS[1:] if name not in fields.logged}
    whole = sums.filter("whole").select(pl.sum(COUNT, "people", *_COUNTS))
    whole, groups = (
        rows.rename({COUNT: "sessions"}).with_columns(**unlogged) for rows in (whole, sums.filter(~pl.col("whole")))
    )
    rated = sorted(fields.ratings.values(), key=lambda each: "satisfaction" not in each.name)[:SHOWN_RATINGS]
    ratings = summarise(selection, rated, by)
    ratings = ratings.select("measure", pl.nth(0).alias("group"), "people", "sessions", "mean")
    days = _days(selection)
    return Result(
        by=by,
        simulated=selection.simulated,
        **whole.row(0, named=True),
        groups=in_order(groups["group", "sessions", "people", *_COUNTS], ["group"]),
        days=days.with_columns(searches=unlogged.get("searches", "searches")),
        ratings=ratings,
    )
