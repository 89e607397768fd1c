"""A study at a glance."""

import polars as pl

from ...engine.results import Result
from .. import charts
from ..columns import column
from ..exhibit import Exhibit
from ..selection import Selection

TOTALS = ("sessions", "people", "searches", "clicks", "judgements", "events")


def groups(view: Selection, overview: Result) -> Exhibit:
    return Exhibit(
        f"Activity by {view.by}",
        overview.groups,
        "How much each group did. The chart shows searches.",
        charts.bars(overview.groups, "group", "searches", "Searches", written=",d"),
        shown=("group", *TOTALS[:-1]),
        columns={"group": column(view.by)},
        links={"group": view.sessions_with(view.by, "group")},
        empty="No session matches the filters.",
        most=20,
    )


def ratings(view: Selection, overview: Result) -> Exhibit:
    items = sorted(overview.ratings["measure"].unique(), key=lambda name: (name != "satisfaction", name))
    table = overview.ratings.sort(pl.col("measure").cast(pl.Enum(items)), maintain_order=True)
    first = table.filter(pl.col("measure").is_in(items[:1]))
    return Exhibit(
        f"Ratings by {view.by}",
        table,
        f"Each person counts once. The chart shows {items[0]}." if items else "",
        charts.bars(first, "group", "mean", "Mean rating"),
        shown=("measure", "group", "people", "mean"),
        columns={"group": column(view.by), "measure": column("rating")},
        links={
            "measure": lambda row: view.link("satisfaction", measure=row["measure"]),
            "group": lambda row: view.sessions_with(view.by, "group", sort=row["measure"])(row),
        },
        empty="No ratings were logged.",
        most=20,
    )


def activity(view: Selection, overview: Result) -> Exhibit:
    days = overview.days
    chart = charts.lines(days, "date", "sessions", ("Day (UTC)", "Sessions"), written=",d")
    return Exhibit(
        "Sessions each day",
        days,
        chart=chart,
        links={"date": view.sessions_with("date")},
        folded=True,
    )
