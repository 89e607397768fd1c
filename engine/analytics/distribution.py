"""The spread of a measure: histograms of sessions, and people's means for paired plots."""

import numpy as np
import polars as pl

from ..replay.layers import is_among
from ..results import Result
from .comparing import grouping, people_of
from .comparison import person_means
from .selection import Part, Selection, in_order
from .sums import COUNT, counted

PLOTTED_PEOPLE = 300
BINS = 20


def distribution(selection: Selection, name: str, by: str | None) -> Result:
    measure, (by, group) = selection.fields.measure(name), grouping(selection, by)
    keys = ["value", "group"]

    def tally(part: Part) -> pl.DataFrame:
        # Four digits are plenty for a histogram, and keep the tally small.
        values = selection.fields.value(measure).round_sig_figs(4)
        return counted(part.sessions(value=values, group=group).drop_nulls(), keys)

    def sample(sums: pl.DataFrame) -> tuple[int, pl.DataFrame]:
        # A person's key is a hash, so the lowest keys are a fair sample that new events hardly change.
        sums = sums.drop_nulls("group")
        persons = sums["person"].unique()
        people = person_means(sums.filter(is_among("person", persons.bottom_k(PLOTTED_PEOPLE))))
        people = people.join(selection.people_named(people["person"]), on="person")
        return len(persons), people.select(person="name", group="group", mean="mean", sessions=COUNT)

    values = selection.sums(("values", measure.name, group.meta.serialize()), keys, tally).all()
    bins = _binned(values).group_by("group", "low", "high").agg(sessions=pl.sum(COUNT))
    total, people = people_of(selection, measure, group).result("sample", sample)
    return Result(
        measure=measure.name,
        by=by,
        simulated=selection.simulated,
        people_total=total,
        bins=in_order(bins.with_columns(share=pl.col("sessions") / pl.sum("sessions").over("group")), ["group"], "low"),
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
