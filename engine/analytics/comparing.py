"""Comparisons on a selection of sessions, with what a reader should know before trusting them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ..results import Result
from .comparison import MAX_TESTED_GROUPS, compare_people, person_sums
from .registry import Measure
from .selection import Part, Selection
from .sums import COUNT, Sums, counted

UNBALANCED = 1.5
CONFOUNDED = 0.3
CHECKED_PEOPLE = 2_000
"""Up to this many, user ids may have been typed by hand."""


def grouping(selection: Selection, by: str | None) -> tuple[str, pl.Expr]:
    """A study with neither conditions nor tasks is one group."""
    if by is None and not (selection.totals["condition"].sum() or selection.totals["task"].sum()):
        return "condition", pl.col("condition").fill_null("all")
    by = by or selection.default_by()
    return by, selection.fields.field(by)[0]


def people_of(selection: Selection, measure: Measure, group: pl.Expr) -> Sums:
    def tally(part: Part) -> pl.DataFrame:
        return person_sums(part.sessions("person", **selection.fields.values(measure), group=group))

    return selection.sums(("people", measure.name, group.meta.serialize()), ["person", "group"], tally)


def compare(selection: Selection, name: str, by: str | None, ranks: bool) -> Result:
    measure, (by, group) = selection.fields.measure(name), grouping(selection, by)
    people = people_of(selection, measure, group)
    result = people.result(("tests", ranks), lambda sums: compare_people(sums, ranks))
    ungrouped = people.result("ungrouped", lambda sums: int(sums[COUNT].filter(sums["group"].is_null()).sum()))
    warnings = list(_warnings(selection, measure, by, result.groups, ungrouped))
    if result.groups["group"].dtype == pl.String:
        warnings += _look_alikes(result.groups["group"], "groups")
    if result.groups["people"].sum() <= CHECKED_PEOPLE and by != "user":
        named = people.result("names", lambda sums: selection.people_named(sums.drop_nulls("group")["person"]))
        warnings += _look_alikes(named["user_id"].drop_nulls(), "users")
    about = {"measure": measure.name, "by": by, "simulated": selection.simulated}
    frames = {name: frame.clone() for name, frame in result.items()}
    return Result(about, **frames, warnings=warnings, method=_method(result))


def _look_alikes(labels: pl.Series, what: str) -> list[str]:
    """Labels typed by hand can differ by a slip, which silently makes one group or person into two."""
    folded = labels.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_\p{Cf}]|^\p{P}+|\p{P}+$", "")
    alike = pl.DataFrame({"label": labels, "folded": folded}).filter(pl.col("folded").is_duplicated()).sort("label")
    return [
        f"The {what} {' and '.join(map(repr, names[:5]))} look alike, but are counted apart."
        for names in alike.group_by("folded", maintain_order=True).agg("label")["label"].head(5).to_list()
    ]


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
