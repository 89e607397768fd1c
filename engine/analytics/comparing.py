"""Comparisons on a selection of sessions, with what a reader should know before trusting them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ..results import Result
from .comparison import MAX_TESTED_GROUPS, compare_people, person_means, person_sums
from .registry import Measure
from .selection import Part, Selection, in_order
from .sums import COUNT, counted

UNBALANCED = 1.5
CONFOUNDED = 0.3
PLOTTED_PEOPLE = 300
BINS = 20


def _people(selection: Selection, measure: Measure, by: str) -> pl.DataFrame:
    columns = selection.fields.values(measure) | {"group": selection.fields.field(by)[0]}
    tally = lambda part: person_sums(part.sessions("person", **columns))  # noqa: E731
    return selection.sums(("people", measure.name, by), ["person", "group"], tally).all()


def compare(selection: Selection, name: str, by: str | None, ranks: bool) -> Result:
    measure, given, by = selection.fields.measure(name), by, by or selection.default_by()
    sums = _people(selection, measure, by)
    ungrouped = int(sums.filter(pl.col("group").is_null())[COUNT].sum())
    if given is None and ungrouped == sums[COUNT].sum():
        sums, ungrouped = sums.with_columns(group=pl.lit("all")), 0
    result = compare_people(sums, ranks)
    warnings = list(_warnings(selection, measure, by, result.groups, ungrouped))
    about = {"measure": measure.name, "by": by, "simulated": selection.simulated}
    return Result(about, **result, warnings=warnings, method=_method(result))


def _warnings(selection: Selection, measure: Measure, by: str, groups: pl.DataFrame, ungrouped: int) -> Iterator[str]:
    if not selection.fields.is_logged(measure):
        yield f"This study does not log the events that {measure.name} needs."
    elif not groups.height and not ungrouped:
        yield f"None of these sessions has a value for {measure.name}."
    elif groups.height < 2:
        yield f"There is nothing to compare: these sessions have fewer than two values of {by}."
    if ungrouped:
        yield f"{ungrouped:,} session(s) have no {by} and are left out."
    if groups.height > MAX_TESTED_GROUPS:
        yield f"There are {groups.height:,} groups, and tests are run for at most {MAX_TESTED_GROUPS}."
    elif groups.height > 1:
        for count in ("people", "sessions"):
            fewest, most = np.sort(groups[count].to_numpy())[[0, -1]]
            if most > UNBALANCED * fewest:
                yield f"The groups are unbalanced: they have from {fewest:,} to {most:,} {count}."
                break
        if by != "task" and selection.totals["task"].sum() and (v := _with_task(selection, measure, by)) >= CONFOUNDED:
            yield (
                f"The groups are confounded with task (Cramér's V = {v:.2f}): they did different tasks, so a "
                f"difference may come from the tasks and not from {by}."
            )


def _with_task(selection: Selection, measure: Measure, by: str) -> float:
    """Cramér's V between group and task."""
    keys, columns = (
        ["task", "group"],
        {"value": selection.fields.value(measure), "group": selection.fields.field(by)[0]},
    )
    tally = lambda part: counted(part.sessions("task", **columns).drop_nulls(), keys)  # noqa: E731
    cells = selection.sums(("tasks", measure.name, by), keys, tally).all()
    smaller = min(cells[key].n_unique() for key in keys)
    if smaller < 2:
        return 0.0
    # From the cells that are filled, since a live service can have too many tasks for a whole table.
    count = pl.col(COUNT).cast(pl.Float64)
    phi_squared = cells.select((count**2 / count.sum().over("task") / count.sum().over("group")).sum()).item() - 1
    return max(phi_squared / (smaller - 1), 0) ** 0.5


def _method(result: Result) -> str:
    text = (
        "Each person's sessions in a group were averaged first, and a session with no user counted as its own person."
    )
    tests = result.tests.drop_nulls("p")
    if tests.height:
        text += f" Groups were compared with the two-sided {' or the '.join(sorted(set(tests['test'])))}."
        effects = " or ".join(sorted(set(tests["effect_size"])))
        text += f" Differences in means have 95% t intervals, and effects are {effects}."
    if tests.height > 1:
        text += (
            f" Holm's method corrected p for {tests.height:,} tests. The overall test is: {result.overall['test'][0]}."
        )
    return text


def distribution(selection: Selection, name: str, by: str | None) -> Result:
    measure, given, by = selection.fields.measure(name), by, by or selection.default_by()
    keys, columns = (
        ["value", "group"],
        {"value": selection.fields.value(measure), "group": selection.fields.field(by)[0]},
    )

    def tally(part: Part) -> pl.DataFrame:
        # Four digits are plenty for a histogram, and keep the tally small.
        rows = part.sessions(**columns).drop_nulls("value")
        return counted(rows.with_columns(pl.col("value").round_sig_figs(4)), keys)

    values, people = selection.sums(("values", measure.name, by), keys, tally).all(), _people(selection, measure, by)
    if given is None and values["group"].null_count() == values.height:
        values, people = (rows.with_columns(group=pl.lit("all")) for rows in (values, people))
    values, people = values.drop_nulls("group"), people.drop_nulls("group")
    bins = _binned(values).group_by("group", "low", "high").agg(sessions=pl.sum(COUNT))
    bins = bins.with_columns(share=pl.col("sessions") / pl.sum("sessions").over("group"))
    # A person's key is a hash, so the lowest keys are a fair sample that new events hardly change.
    persons = people["person"].unique()
    people = person_means(people.filter(pl.col("person").is_in(persons.bottom_k(PLOTTED_PEOPLE).implode())))
    people = people.join(selection.people_named(people["person"]), on="person")
    people = people.select(person="name", group="group", mean="mean", sessions=COUNT)
    return Result(
        measure=measure.name,
        by=by,
        simulated=selection.simulated,
        people_total=len(persons),
        bins=in_order(bins, ["group"], "low"),
        people=in_order(people, ["person", "group"]),
    )


def _binned(values: pl.DataFrame) -> pl.DataFrame:
    """Few distinct values each get a bin. Otherwise bins have a round width, and include `low` but not `high`."""
    value = pl.col("value")
    if values["value"].n_unique() <= BINS:
        return values.with_columns(low=value, high=value)
    rough = np.ptp(values["value"].to_numpy()) / BINS
    unit = 10 ** np.floor(np.log10(rough))
    width = float(next(unit * step for step in (1, 2, 5, 10) if unit * step >= rough))
    place = (value / width).round(9).floor()
    return values.with_columns(low=(place * width).round_sig_figs(12), high=((place + 1) * width).round_sig_figs(12))
