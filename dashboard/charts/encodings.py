"""The data, axes, colours and tooltips that charts are put together from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

COLOURS = ["#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8f8f8f", "#b5a900"]
"""Okabe and Ito's colours for colour-blind readers, with the blue, black and yellow moved to show on light and dark."""
GREY = "#8f8f8f"
MOST_ROWS = 15
FEW = 4

Spec = dict[str, Any]


class Chart(NamedTuple):
    data: pl.DataFrame
    spec: Spec
    remark: str = ""
    """What the chart leaves out."""


def picked(frame: pl.DataFrame, **fields: str | None) -> pl.DataFrame:
    """These columns under the chart's own names, as text or floats. Times become milliseconds."""

    def drawable(values: pl.Series) -> pl.Series:
        if values.dtype.is_temporal():
            values = values.dt.epoch("ms")
        return values.cast(pl.Float64) if values.dtype.is_numeric() else values.cast(pl.String).fill_null("(none)")

    return pl.DataFrame({name: drawable(frame[source]) for name, source in fields.items() if source})


def leading(data: pl.DataFrame, field: str, most: int) -> tuple[pl.DataFrame, str]:
    """The rows of as many categories as can be told apart, and a remark if there are more."""
    every = data[field].unique(maintain_order=True) if field in data.columns else []
    if len(every) <= most:
        return data, ""
    return data.filter(pl.col(field).is_in(list(every[:most]))), f"The chart shows the first {most} of {len(every):,}."


def amount(field: str, title: str | None, written: str = ",.3~f", **more: Any) -> Spec:
    axis = {"format": written, "tickCount": 5} | ({"tickMinStep": 1} if written == ",d" else {})
    return {"field": field, "type": "quantitative", "title": title, "axis": axis} | more


def names(field: str, title: str | None = None, **more: Any) -> Spec:
    """Categories, in the order of the data."""
    axis = {"labelLimit": 220, "labelAngle": 0, "labelOverlap": False}
    return {"field": field, "type": "nominal", "title": title, "sort": None, "axis": axis} | more


def steps(title: str) -> Spec:
    axis = {"labelAngle": 0, "labelOverlap": True, "format": ",.2~f", "formatType": "number"}
    return {"field": "x", "type": "ordinal", "title": title, "axis": axis}


def coloured(data: pl.DataFrame, order: Sequence[str] = ()) -> Spec:
    """By `series`. Alphabetical unless ordered, so that a condition keeps its colour from chart to chart."""
    if "series" not in data.columns:
        return {"value": COLOURS[0]}
    present = data["series"].unique().sort().to_list()
    domain = list(order) or present
    legend = {"orient": "top", "labelLimit": 200, "columns": 4, "title": None, "values": present}
    return {"field": "series", "type": "nominal", "scale": {"domain": domain, "range": COLOURS}, "legend": legend}


def by_label(data: pl.DataFrame) -> Spec:
    """A few groups get the colours that they have in other charts. The axis names them, so there is no legend."""
    if data["label"].n_unique() > FEW:
        return {"value": COLOURS[0]}
    return coloured(data.select(series="label")) | {"field": "label", "legend": None}


def tips(data: pl.DataFrame, written: str = ",.3~f", **titles: str) -> list[Spec]:
    return [
        {"field": name, "title": title}
        | ({"type": "quantitative", "format": written} if data[name].dtype.is_numeric() else {"type": "nominal"})
        for name, title in titles.items()
        if name in data.columns
    ]
