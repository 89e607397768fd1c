"""Means over steps, with intervals that allow for each person giving several."""

from typing import Any

import numpy as np
import polars as pl

from ..analytics.significance import margin, two_sided

ESTIMATE = {
    "steps": pl.Int64,
    "people": pl.Int64,
    "mean": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "p": pl.Float64,
}


def estimate(values: pl.Series, people: pl.Series, lowest: float = 0.0) -> dict[str, Any]:
    """The mean of the values that are not null, its 95% interval within `lowest` to 1, and p for its being 0.

    The standard error is clustered by person. With one value each, this is the ordinary t-test.
    """
    steps = pl.DataFrame({"value": values.cast(pl.Float64), "person": people}).drop_nulls("value")
    totals = steps.group_by("person", maintain_order=True).agg(pl.sum("value"), pl.len())
    found: dict[str, Any] = dict.fromkeys(ESTIMATE) | {"steps": steps.height, "people": totals.height}
    if not steps.height:
        return found
    sums, counts = totals["value"].to_numpy(), totals["len"].to_numpy()
    mean = found["mean"] = float(sums.sum() / steps.height)
    df = totals.height - 1
    error = float(np.sqrt(np.sum((sums - mean * counts) ** 2) * (df + 1) / max(df, 1)) / steps.height)
    if df < 1 or error < 1e-12:
        return found
    half = float(margin(error, df))
    return found | {
        "low": max(mean - half, lowest),
        "high": min(mean + half, 1.0),
        "p": float(two_sided(mean / error, df)),
    }
