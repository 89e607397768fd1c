"""Charts of any columns of a frame."""

from collections.abc import Sequence

import polars as pl

from .encodings import (
    COLOURS,
    GREY,
    MOST_ROWS,
    Chart,
    Spec,
    amount,
    by_label,
    coloured,
    leading,
    names,
    picked,
    steps,
    tips,
)


def bars(
    frame: pl.DataFrame, label: str, value: str, title: str, series: str | None = None, written: str = ",.3~f"
) -> Chart:
    """Horizontal, so that long labels stay readable."""
    data, remark = leading(picked(frame, label=label, value=value, series=series), "label", MOST_ROWS)
    encoding = {
        "y": names("label"),
        "x": amount("value", title, written),
        "color": coloured(data) if series else by_label(data),
        "tooltip": tips(data, written, label="Name", series="Group", value=title),
    } | ({"yOffset": {"field": "series", "type": "nominal"}} if series else {})
    height = data.height * (20 if series else 28) + (130 if series else 90)
    return Chart(data, {"mark": {"type": "bar", "cornerRadiusEnd": 2}, "encoding": encoding, "height": height}, remark)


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
    data, remark = leading(picked(frame, x=x, y=y, series=series), "series", len(COLOURS))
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
    return Chart(data, {"mark": mark, "encoding": encoding, "height": 320 if series else 260}, remark)


def intervals(
    frame: pl.DataFrame,
    label: str,
    values: tuple[str, str, str],
    title: str,
    written: str = ",.3~f",
    from_zero: bool = False,
) -> Chart:
    """An estimate and the ends of its interval, for each label. `from_zero` marks where there is no effect."""
    data = picked(frame, label=label, value=values[0], low=values[1], high=values[2])
    data, remark = leading(data, "label", MOST_ROWS)
    # Spelled out, or labels that have no interval would go last.
    rows = names("label", scale={"domain": data["label"].unique(maintain_order=True).to_list()})
    scale = {"zero": from_zero, "padding": 12}
    colour = by_label(data)
    ends = {"y": rows, "x": amount("low", title, written, scale=scale), "x2": {"field": "high"}}
    estimate = {
        "y": rows,
        "x": amount("value", title, written, scale=scale),
        "tooltip": tips(data, written, label="Name", value="Estimate", low="From", high="To"),
    }
    layers: list[Spec] = [
        {"mark": {"type": "rule", "strokeWidth": 2.5}, "encoding": ends | {"color": colour}},
        {"mark": {"type": "circle", "size": 120, "opacity": 1}, "encoding": estimate | {"color": colour}},
    ]
    if from_zero:
        layers.append({"mark": {"type": "rule", "color": GREY, "strokeDash": [4, 3]}, "encoding": {"x": {"datum": 0}}})
    return Chart(data, {"layer": layers, "height": data.height * 30 + 100}, remark)
