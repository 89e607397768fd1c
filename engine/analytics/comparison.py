"""Comparing groups of sessions on a measure, with the person as the unit."""

from itertools import combinations

import numpy as np
import polars as pl

from ..arrays import Array
from ..results import Result
from .selection import in_order, share
from .significance import holm, margin, overall_test, pair_test, rounded
from .sums import COUNT, counted

MAX_TESTED_GROUPS = 100

_NUMBERS = dict.fromkeys(("statistic", "df", "p", "p_holm", "difference", "low", "high", "effect"), pl.Float64)
_PEOPLE = dict.fromkeys(("people_a", "people_b", "people_both"), pl.Int64)
_PAIR = {"test": pl.String, **_NUMBERS, "effect_size": pl.String, **_PEOPLE, "reason": pl.String}
_OVERALL = {"test": pl.String, **dict.fromkeys(("statistic", "df", "df_error", "p"), pl.Float64), "reason": pl.String}


def person_sums(sessions: pl.DataFrame) -> pl.DataFrame:
    """From each session's `person`, `group` and `value` (and a ratio's `above` and `below`). Adds up over any split."""
    parts = [pl.sum(name) for name in ("above", "below") if name in sessions.columns]
    return counted(sessions.drop_nulls("value"), ["person", "group"], pl.sum("value"), *parts)


def person_means(sums: pl.DataFrame) -> pl.DataFrame:
    means = (sums["value"] / sums[COUNT]).to_numpy()
    return sums.with_columns(mean=rounded(means, np.abs(means).max(initial=0)))


def compare_people(sums: pl.DataFrame, ranks: bool = False) -> Result:
    """`groups`, `tests` and `overall`, from `person_sums`."""
    people = person_means(sums.drop_nulls("group").sort("person"))
    pooled = share(pl.sum("above"), pl.sum("below")) if "above" in sums.columns else pl.lit(None, pl.Float64)
    groups = people.group_by("group").agg(
        people=pl.len().cast(pl.Int64),
        sessions=pl.sum(COUNT),
        mean=pl.mean("mean"),
        sd=pl.std("mean"),
        median=pl.median("mean"),
        pooled=pooled,
    )
    groups = in_order(groups, ["group"])
    size = groups["people"].to_numpy()
    half = pl.Series(margin(groups["sd"].to_numpy() / np.sqrt(size), size - 1), dtype=pl.Float64).fill_nan(None)
    groups = groups.with_columns(low=pl.col("mean") - half, high=pl.col("mean") + half)
    groups = groups["group", "people", "sessions", "mean", "sd", "low", "high", "median", "pooled"]
    names = groups["group"].head(groups.height if groups.height <= MAX_TESTED_GROUPS else 0)
    columns = _columns(people, names)
    pairs = np.array(list(combinations(range(len(names)), 2)), np.int64).reshape(-1, 2)
    tests = _frame([pair_test(columns[a], columns[b], ranks) for a, b in pairs], _PAIR)
    p_holm = holm(tests["p"].to_numpy())
    tests = tests.with_columns(p_holm=pl.Series(p_holm).fill_nan(None))
    tests = pl.DataFrame({"a": names.gather(pairs[:, 0]), "b": names.gather(pairs[:, 1])}).hstack(tests)
    overall = [overall_test(columns, p_holm, ranks)] if len(names) > 2 else []
    return Result(groups=groups, tests=tests, overall=_frame(overall, _OVERALL))


def _columns(people: pl.DataFrame, names: pl.Series) -> list[Array]:
    if len(names) < 2:
        return []
    place = (people["person"].rank("dense") - 1).to_numpy()
    table, means = np.full((len(names), place.max() + 1), np.nan), people["mean"].to_numpy()
    for column, name in zip(table, names, strict=True):
        rows = (people["group"] == name).arg_true().to_numpy()
        column[place[rows]] = means[rows]
    return list(table)


def _frame(rows: list[dict], schema: dict) -> pl.DataFrame:
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in schema}, schema, strict=False)
