"""How well a search service is doing: what people ask, what finds nothing, and what nobody clicks."""

import polars as pl

from ..results import Result
from .selection import Part, Selection, share
from .sums import COUNT, counted, of_sessions

MAX_RANK = 100

_NOTHING = pl.col("nothing").fill_null(False)
_SUMS = {
    "results_logged": pl.count("nothing"),
    "answered": pl.count("clicks"),
    "no_results": _NOTHING.sum(),
    # A search with no results had nothing to click, so it is not held against the ranking.
    "no_clicks": (~_NOTHING & (pl.col("clicks") == 0)).sum(),
    "clicked": (pl.col("clicks") > 0).sum(),
    "clicks": pl.sum("clicks"),
}


def search_counts(searches: pl.DataFrame, key: str) -> pl.DataFrame:
    """Adds up across any split of the rows of the table `searches`."""
    return counted(searches, [key], **_SUMS)


def _rates(sums: pl.DataFrame, has_clicks: bool) -> pl.DataFrame:
    sums = sums.with_columns(
        searches=COUNT,
        no_results=pl.when(pl.col("results_logged") > 0).then("no_results"),
        no_results_rate=share("no_results", "results_logged"),
        no_click_rate=share("no_clicks", pl.col("answered") - pl.col("no_results")),
        click_through_rate=share("clicked", "answered"),
    )
    of_clicks = pl.col("no_clicks", "clicks", "no_click_rate", "click_through_rate")
    return sums.with_columns(pl.when(has_clicks, pl.col("answered") > 0).then(of_clicks).name.keep())


def rank_counts(ranks: pl.DataFrame) -> pl.DataFrame:
    """Adds up across any split of the rows of the table `ranks`."""
    return counted(ranks, ["kind", "first", "last"])


def by_rank(counts: pl.DataFrame, deepest: int) -> pl.DataFrame:
    """From `rank_counts`. The rate leaves out clicks at ranks that are not known to have been shown."""
    rows = counts.filter(pl.col("first") <= deepest)
    rows = rows.with_columns(rank=pl.int_ranges("first", pl.col("last").clip(None, deepest) + 1)).explode("rank")
    shown, seen, unseen = (pl.col(COUNT).filter(pl.col("kind") == kind).sum() for kind in ("shown", "seen", "unseen"))
    totals = {"shown": pl.when(shown > 0).then(shown), "clicks": seen + unseen}
    return rows.group_by("rank").agg(**totals, click_through_rate=share(seen, shown)).sort("rank")


def ranks_of(selection: Selection) -> pl.DataFrame:
    def tally(part: Part) -> pl.DataFrame:
        return rank_counts(of_sessions(part.read("ranks", ["stream", "kind", "first", "last"]), part.sessions()))

    return selection.sums("ranks", ["kind", "first", "last"], tally).all()


def _abandonment(selection: Selection) -> float | None:
    abandoned = selection.fields.value(selection.fields.measure("abandoned"))

    def tally(part: Part) -> pl.DataFrame:
        return counted(part.sessions(value=abandoned).drop_nulls(), [], pl.sum("value"))

    return selection.sums("abandonment", [], tally).all().select(share("value", COUNT)).item()


def health(selection: Selection, top: int) -> Result:
    has_clicks = not selection.fields.logged.isdisjoint(("clicks", "views"))

    def searches(part: Part, key: str) -> pl.DataFrame:
        return of_sessions(part.read("searches", ["stream", key, "nothing", "clicks"]), part.sessions())

    days = selection.sums("searches by day", ["day"], lambda part: search_counts(searches(part, "day"), "day")).all()
    queries = selection.sums(
        "queries", ["query"], lambda part: search_counts(searches(part, "query").drop_nulls("query"), "query")
    )

    def leading(count: str) -> pl.DataFrame:
        rows = queries.top(top, [pl.col(count), pl.col("query")], [True, False]).filter(pl.col(count) > 0)
        return _rates(rows, has_clicks)["query", "searches", "no_results", "no_clicks", "clicks", "click_through_rate"]

    rates = ["searches", "no_results_rate", "no_click_rate", "click_through_rate"]
    counts = ranks_of(selection)
    clicks = counts.filter(pl.col("kind") != "shown")
    ranks = by_rank(counts, MAX_RANK)
    return Result(
        simulated=selection.simulated,
        sessions=selection.sessions,
        **_rates(days.drop("day").sum(), has_clicks)[rates].row(0, named=True),
        abandonment_rate=_abandonment(selection),
        mean_click_rank=clicks.select(
            share((pl.col("first").cast(pl.Float64) * pl.col(COUNT)).sum(), pl.sum(COUNT))
        ).item(),
        top_queries=leading(COUNT),
        no_results=leading("no_results"),
        no_clicks=leading("no_clicks").head(top if has_clicks else 0),
        ranks=ranks.with_columns(pl.when(has_clicks).then(pl.col("clicks", "click_through_rate")).name.keep()),
        trend=_rates(days.drop_nulls("day").sort("day"), has_clicks).select(pl.col("day").alias("date"), *rates),
    )
