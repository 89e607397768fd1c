"""Whether groups differ on a measure, and what goes with it."""

from ...engine.results import Result
from .. import charts
from ..columns import Column, brief, column, p_value, plain
from ..exhibit import Exhibit, Row
from ..selection import Selection

LEVEL = 0.05
TEST_COLUMNS = ("a", "b", "test", "difference", "low", "high", "effect", "statistic", "df", "p", "p_holm")


def finding(result: Result) -> str:
    """The comparison in a sentence, read off the engine's tests."""
    tests = result.tests.drop_nulls("p_holm")
    if result.groups.height < 2:
        groups = "only one group" if result.groups.height else "no group"
        return f"There is {groups} by {result.by}, so there is nothing to compare."
    if tests.is_empty():
        return "There is too little data to test a difference."
    clear = tests.filter(tests["p_holm"] < LEVEL).sort("p_holm")
    if tests.height == 1:
        verdict = "The groups differ." if clear.height else "No clear difference."
        return f"{verdict} {_stated(tests.row(0, named=True), result.by, 'p')}"
    if clear.is_empty():
        return f"No clear difference in any of the {tests.height} pairs, after allowing for the number of tests."
    first = _stated(clear.row(0, named=True), result.by, "corrected p")
    return f"{clear.height} of {tests.height} pairs differ clearly. The clearest: {first[0].lower()}{first[1:]}"


def _stated(test: Row, by: str, name: str) -> str:
    """With the higher group first, which reads more easily than a negative difference."""
    sign, higher, lower = (1, test["a"], test["b"]) if test["difference"] >= 0 else (-1, test["b"], test["a"])
    ends = sorted(sign * end for end in (test["low"], test["high"]) if end is not None)
    interval = f"95% interval {' to '.join(map(plain, ends))}; " if ends else ""
    p = p_value(test["p_holm"])
    return (
        f"The mean of {by} {plain(higher)} is {plain(abs(test['difference']))} above that of {by} {plain(lower)} "
        f"({interval}{test['test']}, {name} {p if p[0] == '<' else f'= {p}'})."
    )


def means(view: Selection, result: Result) -> Exhibit:
    return Exhibit(
        f"Mean {result.measure} by {result.by}",
        result.groups,
        "Each person's sessions are averaged first. Lines are 95% intervals of the mean.",
        charts.intervals(result.groups, "group", ("mean", "low", "high"), "Mean"),
        shown=("group", "people", "sessions", "mean", "sd", "low", "high"),
        columns={"group": column(result.by)},
        links={"group": view.sessions_with(result.by, "group", sort=result.measure)} if view.grouping else {},
        empty=f"None of these sessions has both this measure and a {result.by}.",
    )


def tests(result: Result) -> list[Exhibit]:
    pairs, overall = result.tests.sort("p", nulls_last=True, maintain_order=True), result.overall
    effects = " or ".join(pairs["effect_size"].drop_nulls().unique().sort())
    every_pair = Exhibit(
        f"Tests of {result.measure}",
        pairs,
        "The difference is A minus B. A corrected p below 0.05 is unlikely to be chance; a larger one does not show "
        "that the groups are the same." + (f" The effect size is {effects}." if effects else ""),
        shown=TEST_COLUMNS + ("reason",) * (pairs["reason"].null_count() < pairs.height),
        most=36,
    )
    together = Exhibit(
        f"All groups at once: {result.measure}",
        overall,
        "Whether the groups differ anywhere.",
        shown=[values.name for values in overall if not values.null_count()],
    )
    return [exhibit for exhibit in (together, every_pair) if exhibit.table.height]


def spread(view: Selection, measure: str) -> list[Exhibit]:
    """The distribution over sessions, and each person's means."""
    result = view.workspace.distribution(measure, by=view.grouping, **view.scope)
    bins, people, total = result.bins, result.people, result.people_total
    shown = people["person"].n_unique()
    group = {"group": column(view.by)}
    paired = shown < people.height
    return [
        Exhibit(
            f"Spread of {measure}",
            bins,
            "The share of each group's sessions at each value.",
            charts.histogram(bins),
            columns=group | {"low": Column("From", write=brief), "high": Column("To", write=brief)},
            folded=True,
        ),
        Exhibit(
            f"Each person's {measure}",
            people,
            ("A line joins one person's means." if paired else "A dot is a person. Nobody is in two groups.")
            + (f" Showing {shown:,} of {total:,} people." if shown < total else ""),
            charts.paired(people),
            columns=group,
            folded=True,
        ),
    ]


def correlates(view: Selection, measure: str) -> Exhibit:
    table = view.workspace.correlates(measure, **view.scope).drop_nulls("r")
    return Exhibit(
        f"What goes with {measure}",
        table,
        "Correlations, from -1 to 1. Between people: do those who do more of this score higher? Within a person: do "
        "their sessions with more of it score higher? Neither shows a cause.",
        charts.intervals(table, "measure", ("r", "low", "high"), "Correlation between people", from_zero=True),
        shown=("measure", "people", "r", "low", "high", "p_holm", "r_within", "p_within_holm"),
        links={"measure": lambda row: view.link("behaviour", measure=row["measure"])},
        empty="There are too few people to tell.",
    )


def summary(view: Selection) -> Exhibit:
    table = view.workspace.summarise(by=[view.by], **view.scope).sort("measure", maintain_order=True)
    by = table.columns[0]
    return Exhibit(
        f"Every measure by {view.by}",
        table,
        "Measures that the study did not log are left out.",
        shown=("measure", by, "people", "sessions", "mean", "sd", "session_mean", "pooled"),
        links={
            "measure": lambda row: view.link("behaviour", measure=row["measure"]),
            by: lambda row: view.sessions_with(view.by, by, sort=row["measure"])(row),
        },
        most=400,
    )
