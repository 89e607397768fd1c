"""Whether searches find anything, and whether it is clicked."""

from ...engine.results import Result
from .. import charts
from ..columns import column
from ..exhibit import Exhibit
from ..selection import Selection

RATES = ("click_through_rate", "no_click_rate", "no_results_rate")
TOTALS = ("searches", *RATES, "abandonment_rate", "mean_click_rank")


def ranks(health: Result) -> Exhibit:
    # Result lists without any click have ranks too, but nothing to say about them.
    table = health.ranks.drop_nulls("clicks")
    rated = table.drop_nulls("click_through_rate").height > 0
    value, title, written = ("click_through_rate", "Click-through", ".0%") if rated else ("clicks", "Clicks", ",d")
    return Exhibit(
        f"{title} by rank",
        table,
        "Of the results shown at each rank, the share that were clicked." if rated else "Result lists were not logged.",
        charts.columns(table.head(20), "rank", value, ("Rank", title), written=written),
        columns={"click_through_rate": column("click_through_rate")._replace(help="Clicks for each result shown.")},
        empty="No clicks with a rank were logged.",
        folded=True,
    )


def trend(view: Selection, health: Result) -> Exhibit:
    labels = {name: column(name).label for name in RATES}
    long = health.trend.rename(labels).unpivot(list(labels.values()), index="date").drop_nulls()
    return Exhibit(
        "Day by day",
        health.trend,
        "As shares of each day's searches.",
        charts.lines(long, "date", "value", ("Day (UTC)", "Share of searches"), "variable", ".0%"),
        links={"date": view.sessions_with("date")},
        folded=True,
    )


def queries(view: Selection, health: Result) -> list[Exhibit]:
    def listed(title: str, name: str, count: str, logged: bool, empty: str, unlogged: str) -> Exhibit:
        return Exhibit(
            title,
            health[name],
            shown=("query", "searches", count),
            links={"query": view.sessions_with("query")},
            bar="searches" if count in RATES else count,
            empty=empty if logged else f"{unlogged} were not logged, so this is not known.",
        )

    results, clicks = health.no_results_rate is not None, health.no_click_rate is not None
    return [
        listed("Top queries", "top_queries", "click_through_rate", True, "There are no queries.", ""),
        listed("Queries with no results", "no_results", "no_results", results, "Every search had results.", "Results"),
        listed("Queries with no clicks", "no_clicks", "no_clicks", clicks, "Every search had a click.", "Clicks"),
    ]
