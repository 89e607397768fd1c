"""Charts of one operation's result each."""

import polars as pl

from .encodings import COLOURS, FEW, GREY, MOST_ROWS, Chart, Spec, amount, leading, names, picked, steps, tips
from .general import columns


def histogram(bins: pl.DataFrame) -> Chart:
    """Bars side by side for a few groups. Many are a row of dots each, sized by share."""
    title = "Value" if (bins["low"] == bins["high"]).all() else "Values from this up to the next"
    if bins["group"].n_unique() <= FEW:
        return columns(bins, "low", "share", (title, "Share of sessions"), "group", ".0%")
    data = picked(bins.filter(pl.col("sessions") > 0), label="group", x="low", share="share")
    data, remark = leading(data, "label", MOST_ROWS)
    encoding = {
        "y": names("label"),
        "x": steps(title),
        "size": {"field": "share", "type": "quantitative", "scale": {"range": [0, 600]}, "legend": None},
        "tooltip": tips(data, label="Group", x=title) + tips(data, ".0%", share="Share of sessions"),
    }
    mark = {"type": "circle", "color": COLOURS[0]}
    return Chart(data, {"mark": mark, "encoding": encoding, "height": data["label"].n_unique() * 30 + 100}, remark)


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
    last = history.sort(["at", "rank"], descending=[True, False])["term"].unique(maintain_order=True)
    order = pl.DataFrame({"term": last}).join(history, on="term", maintain_order="left")
    data, remark = leading(picked(order, label="term", x="at", rank="rank", score="score"), "label", 30)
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
    return Chart(data, {"layer": layers, "encoding": encoding, "height": data["label"].n_unique() * 22 + 90}, remark)
