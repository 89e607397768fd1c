"""Tables 2 to 9 of Ruthven, Lalmas and van Rijsbergen (2002), for any study."""

from dataclasses import dataclass

import polars as pl

from ..errors import OstensiveError
from ..results import Result
from .comparing import compare
from .filters import parse_filters
from .selection import Selection, in_order
from .summaries import summarise

MAX_COLUMNS = 100
# In brackets, because a condition may well be called none.
_CONDITION = pl.col("condition").fill_null("(none)")


@dataclass(frozen=True)
class Layout:
    title: str
    measures: tuple[str, ...]
    """If there are none, the table is of a rating."""
    by_task: bool = True
    statistic: str = "session_mean"
    with_suggestions: bool = False
    """Only the sessions that asked for suggestions count."""


def _term_changes(source: str) -> tuple[str, ...]:
    return tuple(f"{whose}_terms_{change}" for change in ("added", "removed") for whose in ("user", source))


_BEHAVIOUR = ("new_searches", "feedback_iterations", "viewed", "retrieved", "relevant_per_viewed", "relevant")
_LATER = "after the initial search, pooled"
LAYOUTS = {
    2: Layout(f"Documents relevant per retrieved, {_LATER}", ("later_relevant_per_retrieved",), statistic="pooled"),
    3: Layout(f"Documents relevant per viewed, {_LATER}", ("later_relevant_per_viewed",), statistic="pooled"),
    4: Layout("Search behaviour, mean per session", _BEHAVIOUR, by_task=False),
    5: Layout("Terms added and removed, mean per session", _term_changes("system"), by_task=False),
    6: Layout("Own and suggested terms added and removed, mean per session", _term_changes("suggestion")),
    7: Layout(
        "Relevant documents and their grade, mean per session", ("relevant", "mean_grade"), with_suggestions=True
    ),
    8: Layout("Rated usefulness of the terms, mean per session", (), with_suggestions=True),
}


def _spread(rows: pl.DataFrame, cells: pl.DataFrame, across: str, statistic: str) -> pl.DataFrame:
    """`rows` with a column for each value of `across`."""
    cells, keys = in_order(cells.drop_nulls(across), [across]), [name for name in rows.columns if name in cells.columns]
    columns = cells.partition_by(across, maintain_order=True)
    if len(columns) > MAX_COLUMNS:
        raise OstensiveError(
            f"The table would have {len(columns):,} columns, one for each {across}, and can have {MAX_COLUMNS}. "
            "Choose some with --where, or use `summarise`."
        )
    for column in columns:
        values = column.select(*keys, pl.col(statistic).alias(f"{across} {column[across][0]}"))
        rows = rows.join(values, on=keys, how="left", nulls_equal=True, maintain_order="left")
    return rows


def paper_table(selection: Selection, number: int, rating: str) -> Result:
    layout, title = LAYOUTS[number], LAYOUTS[number].title
    if not layout.measures and rating != "term_usefulness":
        title = f"Rating for {rating}, mean per session"
    if layout.with_suggestions and "suggestion_lists" in selection.fields.logged:
        selection = selection.narrowed(parse_filters("suggestion_lists>0"))
        title += ", in sessions that were shown suggestions"
    measures = selection.fields.named(layout.measures or [rating])
    names = [each.name for each in measures]
    overall = summarise(selection, measures, "condition").with_columns(_CONDITION)
    rows = pl.DataFrame({"measure": names})
    if layout.by_task:
        cells = summarise(selection, measures, ["condition", "task"]).with_columns(_CONDITION)
        rows = (
            overall.select("condition").unique(maintain_order=True).join(rows, how="cross", maintain_order="left_right")
        )
        totals = overall.select("condition", "measure", pl.col(layout.statistic).alias("all tasks"))
        table = _spread(rows, cells, "task", layout.statistic)
        table = table.join(totals, on=["condition", "measure"], how="left", maintain_order="left")
    else:
        table = _spread(rows, overall, "condition", layout.statistic)
    tests = pl.concat(
        compare(selection, name, "condition", ranks=False).tests.select(pl.lit(name).alias("measure"), pl.all())
        for name in names
    )
    return Result(title=f"Table {number}. {title}", simulated=selection.simulated, table=table, tests=tests)


def overlap_table(overlaps: pl.DataFrame, sessions: pl.DataFrame) -> Result:
    """Table 9, from each session's `shared` terms and `overlap`, and the `task` of the sessions that count."""
    rows = overlaps.select("stream", "overlap", shared_terms=pl.col("shared").cast(pl.Float64)).join(sessions, "stream")
    cells = rows.unpivot(["overlap", "shared_terms"], index="task", variable_name="measure")
    means = cells.group_by("task", "measure").agg(pl.mean("value"))
    table = _spread(pl.DataFrame({"measure": ["overlap", "shared_terms"]}), means, "task", "value")
    totals = pl.Series("all tasks", [rows["overlap"].mean(), rows["shared_terms"].mean()], pl.Float64)
    return Result(
        title="Table 9. Overlap between the top 20 terms of f4 and f4po, mean per session",
        simulated=bool(sessions["simulated"].any()),
        table=table.with_columns(totals),
        tests=pl.DataFrame(),
    )
