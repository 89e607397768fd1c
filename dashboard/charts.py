"""Charts as Vega-Lite, for pages and reports alike.

Vega builds expressions out of field names and titles. So each chart renames its columns to fixed names, its titles are
our own words, and logged text is only ever data. Specifications are plain dictionaries, because building the same
through Altair takes longer than the rest of a page.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

COLOURS = ["#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8f8f8f", "#b5a900"]
"""Okabe and Ito's colours for colour-blind readers, with the blue, black and yellow moved to show on light and dark."""
GREY = "#8f8f8f"
MOST_ROWS = 40
FEW = 4

Spec = dict[str, Any]


class Chart(NamedTuple):
    data: pl.DataFrame
    spec: Spec


def picked(frame: pl.DataFrame, **fields: str | None) -> pl.DataFrame:
    """These columns under the chart's own names, as text or floats. Times become milliseconds."""

    def drawable(values: pl.Series) -> pl.Series:
        if values.dtype.is_temporal():
            values = values.dt.epoch("ms")
        return values.cast(pl.Float64) if values.dtype.is_numeric() else values.cast(pl.String).fill_null("(none)")

    return pl.DataFrame({name: drawable(frame[source]) for name, source in fields.items() if source})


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


def bars(
    frame: pl.DataFrame, label: str, value: str, title: str, series: str | None = None, written: str = ",.3~f"
) -> Chart:
    """Horizontal, so that long labels stay readable."""
    data = picked(frame.head(MOST_ROWS), label=label, value=value, series=series)
    encoding = {
        "y": names("label"),
        "x": amount("value", title, written),
        "color": coloured(data) if series else by_label(data),
        "tooltip": tips(data, written, label="Name", series="Group", value=title),
    } | ({"yOffset": {"field": "series", "type": "nominal"}} if series else {})
    height = data.height * (20 if series else 28) + (130 if series else 90)
    return Chart(data, {"mark": {"type": "bar", "cornerRadiusEnd": 2}, "encoding": encoding, "height": height})


def columns(
    frame: pl.DataFrame, x: str, y: str, titles: tuple[str, str], series: str | None = None, written: str = ",.3~f"
) -> Chart:
    """Upright bars over steps, such as ranks or the points of a scale."""
    data = picked(frame, x=x, y=y, series=series)
    encoding = {
        "x": steps(titles[0]),
        "y": amount("y", titles[1], written),
        "color": coloured(data),
        "tooltip": tips(data, x=titles[0], series="Group") + tips(data, written, y=titles[1]),
    } | ({"xOffset": {"field": "series", "type": "nominal"}} if series else {})
    return Chart(
        data, {"mark": {"type": "bar", "cornerRadiusEnd": 2}, "encoding": encoding, "height": 320 if series else 260}
    )


def lines(
    frame: pl.DataFrame,
    x: str,
    y: str,
    titles: tuple[str, str],
    series: str | None = None,
    written: str = ",.3~f",
    stepped: bool = False,
    order: Sequence[str] = (),
) -> Chart:
    data = picked(frame, x=x, y=y, series=series)
    along, tip = amount("x", titles[0], ",d"), tips(data, x=titles[0])
    if frame[x].dtype.is_temporal():
        daily = frame[x].dtype == pl.Date
        clock = {"format": "%Y-%m-%d" if daily else "%H:%M:%S", "formatType": "utc"}
        time = {"field": "x", "type": "temporal", "title": titles[0]}
        axis = clock | {"tickCount": min(6, data["x"].n_unique()), "labelOverlap": True}
        along, tip = time | {"scale": {"type": "utc"}, "axis": axis}, [time | clock]
    mark = {"type": "line", "point": data.height <= 120, "interpolate": "step-after" if stepped else "linear"}
    encoding = {
        "x": along,
        "y": amount("y", titles[1], written),
        "color": coloured(data, order),
        "tooltip": tip + tips(data, written, series="Group", y=titles[1]),
    }
    return Chart(data, {"mark": mark, "encoding": encoding, "height": 320 if series else 260})


def intervals(
    frame: pl.DataFrame,
    label: str,
    values: tuple[str, str, str],
    title: str,
    written: str = ",.3~f",
    from_zero: bool = False,
) -> Chart:
    """An estimate and the ends of its interval, for each label. `from_zero` marks where there is no effect."""
    data = picked(frame.head(MOST_ROWS), label=label, value=values[0], low=values[1], high=values[2])
    scale = {"zero": from_zero, "padding": 12}
    colour = by_label(data)
    ends = {"y": names("label"), "x": amount("low", title, written, scale=scale), "x2": {"field": "high"}}
    estimate = {
        "y": names("label"),
        "x": amount("value", title, written, scale=scale),
        "tooltip": tips(data, written, label="Name", value="Estimate", low="From", high="To"),
    }
    layers: list[Spec] = [
        {"mark": {"type": "rule", "strokeWidth": 2.5}, "encoding": ends | {"color": colour}},
        {"mark": {"type": "circle", "size": 120, "opacity": 1}, "encoding": estimate | {"color": colour}},
    ]
    if from_zero:
        layers.append({"mark": {"type": "rule", "color": GREY, "strokeDash": [4, 3]}, "encoding": {"x": {"datum": 0}}})
    return Chart(data, {"layer": layers, "height": data.height * 30 + 100})


def by_group(frame: pl.DataFrame, label: str, value: str, title: str, group: str, written: str) -> Chart:
    """Bars coloured by group while there are few groups. Many go down the side, and the labels take the colours."""
    if frame[group].n_unique() <= FEW:
        return bars(frame, label, value, title, group, written)
    return bars(frame, group, value, title, label, written)


def histogram(bins: pl.DataFrame) -> Chart:
    """Bars side by side for a few groups. Many are a row of dots each, sized by share."""
    if bins["group"].n_unique() <= FEW:
        return columns(bins, "low", "share", ("Value", "Share of sessions"), "group", ".0%")
    data = picked(bins.filter(pl.col("sessions") > 0), label="group", x="low", share="share")
    data = data.filter(pl.col("label").is_in(data["label"].unique(maintain_order=True).head(MOST_ROWS).implode()))
    encoding = {
        "y": names("label"),
        "x": steps("Value"),
        "size": {"field": "share", "type": "quantitative", "scale": {"range": [0, 600]}, "legend": None},
        "tooltip": tips(data, label="Group", x="Value") + tips(data, ".0%", share="Share of sessions"),
    }
    mark = {"type": "circle", "color": COLOURS[0]}
    return Chart(data, {"mark": mark, "encoding": encoding, "height": data["label"].n_unique() * 32 + 75})


def paired(people: pl.DataFrame) -> Chart:
    """Each person's mean in each group, joined by a line."""
    data = picked(people.sort("group"), person="person", label="group", value="mean")
    axis = {"labelAngle": 0, "labelOverlap": True}
    encoding = {
        "x": names("label", axis=axis),
        "y": amount("value", "Mean", scale={"zero": False, "padding": 10}),
        "detail": {"field": "person", "type": "nominal"},
        "tooltip": tips(data, person="Person", label="Group", value="Mean"),
    }
    layers = [
        {"mark": {"type": "line", "color": GREY, "opacity": 0.45, "strokeWidth": 1.2}},
        {"mark": {"type": "circle", "color": COLOURS[0], "opacity": 0.55, "size": 70}},
    ]
    return Chart(data, {"layer": layers, "encoding": encoding, "height": 380})


def rank_grid(history: pl.DataFrame, at: int) -> Chart:
    """Each term's rank after each event that changed the ranking. Lines would tangle; a grid reads at any size."""
    lists = history.sort("at", "rank").group_by("at", maintain_order=True).agg("term", "rank")
    changed = pl.any_horizontal(pl.col("term", "rank").ne_missing(pl.col("term", "rank").shift()))
    history = history.join(lists.filter(changed), on="at", how="semi")
    last = history.sort(["at", "rank"], descending=[True, False])["term"].unique(maintain_order=True).head(MOST_ROWS)
    order = pl.DataFrame({"term": last}).join(history, on="term", maintain_order="left")
    data = picked(order, label="term", x="at", rank="rank", score="score")
    present = data.filter(pl.col("x") <= at)["x"].max()
    strength = {"type": "log", "domain": [1, 60], "range": [0.9, 0.04], "clamp": True}
    shade = {"opacity": {"field": "rank", "type": "quantitative", "scale": strength, "legend": None}}
    layers: list[Spec] = [{"mark": {"type": "rect", "color": COLOURS[0]}, "encoding": shade}]
    if data["x"].n_unique() <= 22:
        number = {"type": "text", "fontSize": 11, "color": "currentColor"}
        few = [{"filter": "datum.rank < 100"}]
        layers.append({"transform": few, "mark": number, "encoding": {"text": {"field": "rank"}}})
    if present is not None:
        outline = {"type": "rect", "fill": None, "stroke": COLOURS[1], "strokeWidth": 1.5}
        layers.append({"transform": [{"filter": {"field": "x", "equal": present}}], "mark": outline})
    encoding = {
        "y": names("label"),
        "x": steps("After event"),
        "tooltip": tips(data, label="Term", x="After event", rank="Rank", score="Score"),
    }
    return Chart(data, {"layer": layers, "encoding": encoding, "height": len(last) * 22 + 70})
