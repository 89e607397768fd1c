"""Means of several measures at once, and which of them go together, from sums over people."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..arrays import Array
from .registry import Measure
from .selection import Part, Selection, listed, share, titled
from .significance import Z_95, holm, two_sided
from .sums import COUNT

_MOMENTS = (COUNT, "sessions", "total", "means", "squares", "above", "below")
_NOISE = 1e-9
"""Below this share of a sum of squares, what is left after taking out the mean is rounding error."""


def _numbered(rows: pl.DataFrame, keys: Sequence[str]) -> Array:
    """For each row, the index of the first row that has the same keys."""
    if not keys:
        return np.zeros(rows.height, np.int64)
    return rows.with_row_index("row").select(pl.min("row").over(keys)).to_series().to_numpy().astype(np.int64)


def _variation(squares: str, total: str, count: str = COUNT) -> pl.Expr:
    """The sum of squares about the mean."""
    left = pl.col(squares) - pl.col(total) ** 2 / pl.col(count)
    return pl.when(left > _NOISE * pl.col(squares)).then(left).otherwise(0.0)


def moments(sessions: pl.DataFrame, groups: Sequence[str], measures: int) -> pl.DataFrame:
    """From `person`, the groups, and `value0`, `above0`, `below0` and so on. Adds up across any split of the people."""
    group = _numbered(sessions, groups)
    cell = _numbered(sessions["person",].with_columns(group=group), ["person", "group"])
    firsts = np.flatnonzero(group == np.arange(len(group)))
    place = np.searchsorted(firsts, group)
    found = {name: np.zeros((measures, len(firsts))) for name in _MOMENTS}
    for number in range(measures):
        values = sessions[f"value{number}"].to_numpy()
        known = ~np.isnan(values)
        counts, totals = (np.bincount(cell[known], each, len(cell)) for each in (None, values[known]))
        means = totals / np.maximum(counts, 1)
        terms = {COUNT: counts > 0, "sessions": counts, "total": totals, "means": means, "squares": means**2}
        if f"above{number}" in sessions.columns:
            terms |= {part: np.where(known, sessions[f"{part}{number}"].to_numpy(), 0) for part in ("above", "below")}
        for name, each in terms.items():
            found[name][number] = np.bincount(place, each, len(firsts))
    columns = {name: each.ravel() for name, each in found.items()}
    rows = pl.DataFrame({"number": np.repeat(np.arange(measures), len(firsts)), **columns})
    rows = rows.with_columns(sessions[name].gather(np.tile(firsts, measures)) for name in groups)
    return rows.filter(pl.col(COUNT) > 0)


def summarise(selection: Selection, measures: Sequence[Measure], by: str | Sequence[str] | None) -> pl.DataFrame:
    groups, names = selection.groups(by), [measure.name for measure in measures]
    columns = {
        f"{part}{number}": values
        for number, measure in enumerate(measures)
        for part, values in selection.fields.values(measure).items()
    }

    def tally(part: Part) -> pl.DataFrame:
        return moments(part.sessions("person", **groups, **columns), list(groups), len(measures))

    sums = selection.sums(("summary", *names, listed(by)), [*groups, "number"], tally, by_person=True).all()
    rows = sums.select(
        *groups,
        "number",
        measure=pl.lit(pl.Series(names, dtype=pl.String)).gather("number"),
        people=pl.col(COUNT).cast(pl.Int64),
        sessions=pl.col("sessions").cast(pl.Int64),
        mean=share("means", COUNT),
        sd=share(_variation("squares", "means"), pl.col(COUNT) - 1).sqrt(),
        session_mean=share("total", "sessions"),
        pooled=share("above", "below"),
    )
    return titled(rows, by, "number").drop("number")


_PRODUCTS = ("x", "y", "xx", "yy", "xy", "all_xx", "all_yy", "within_xx", "within_yy", "within_xy")


def _products(person: Array, x: Array, y: Array) -> Array:
    """People, sessions and `_PRODUCTS`: of people's means, of sessions, and of sessions less their person's mean."""
    known = ~np.isnan(x + y)
    person, x, y = person[known], x[known], y[known]
    counts = np.bincount(person)
    a, b = (np.bincount(person, each) / np.maximum(counts, 1) for each in (x, y))
    dx, dy = x - a[person], y - b[person]
    between = [a.sum(), b.sum(), a @ a, b @ b, a @ b]
    return np.array([np.count_nonzero(counts), len(x), *between, x @ x, y @ y, dx @ dx, dy @ dy, dx @ dy])


def correlates(selection: Selection, outcome: Measure) -> pl.DataFrame:
    fields = selection.fields
    kinds = ("behaviour", "ratio", "custom")
    others = [each for each in fields.measures().values() if each.kind in kinds and fields.is_logged(each)]
    others = [each for each in others if each.name != outcome.name][:200]
    columns = {f"value{number}": fields.value(each) for number, each in enumerate(others)}

    def tally(part: Part) -> pl.DataFrame:
        sessions = part.sessions("person", outcome=fields.value(outcome), **columns).drop_nulls("outcome")
        person, y = np.unique(sessions["person"].to_numpy(), return_inverse=True)[1], sessions["outcome"].to_numpy()
        table = np.array([_products(person, sessions[name].to_numpy(), y) for name in columns], np.float64)
        rows = pl.DataFrame(table, [COUNT, "sessions", *_PRODUCTS], orient="row")
        return rows.with_columns(measure=pl.Series([each.name for each in others]))

    name = ("correlates", outcome.name, *(each.name for each in others))
    sums = selection.sums(name, ["measure"], tally, by_person=True).all()
    spread = (_variation("xx", "x") * _variation("yy", "y")).sqrt()
    moves = [pl.col(f"within_{each}") > _NOISE * pl.col(f"all_{each}") for each in ("xx", "yy")]
    within = pl.col("within_xy") / (pl.col("within_xx") * pl.col("within_yy")).sqrt()
    rows = sums.select(
        "measure",
        people=pl.col(COUNT).cast(pl.Int64),
        sessions=pl.col("sessions").cast(pl.Int64),
        r=pl.when(pl.col(COUNT) > 2).then(share(pl.col("xy") - pl.col("x") * pl.col("y") / pl.col(COUNT), spread)),
        r_within=pl.when(*moves, pl.col("sessions") - pl.col(COUNT) > 1).then(within),
    ).with_columns(pl.col("r", "r_within").clip(-1, 1))
    rows = rows.filter(pl.col("r").is_not_null() | pl.col("r_within").is_not_null())
    people, sessions, r = (rows[name].to_numpy() for name in ("people", "sessions", "r"))
    with np.errstate(divide="ignore", invalid="ignore"):
        half = np.where(people > 3, Z_95 / np.sqrt(people - 3), np.nan)
        p, p_within = _p_of(r, people - 2), _p_of(rows["r_within"].to_numpy(), sessions - people - 1)
        tests = {"low": np.tanh(np.arctanh(r) - half), "high": np.tanh(np.arctanh(r) + half), "p": p, "p_holm": holm(p)}
    rows = rows.with_columns(**tests, p_within=p_within, p_within_holm=holm(p_within)).fill_nan(None)
    rows = rows.sort(pl.min_horizontal("p", "p_within"), -pl.coalesce("r", "r_within").abs(), "measure")
    return rows["measure", "people", "sessions", "r", *tests, "r_within", "p_within", "p_within_holm"]


def _p_of(r: Array, df: Array) -> Array:
    return two_sided(r * np.sqrt(df / (1 - r**2)), df)
