"""What depends on a row's neighbours: order, gathered rows, changes, positions and the gaps between sessions."""

from dataclasses import replace

import numpy as np
import polars as pl

from ....engine.arrays import Array
from ..reading.rows import Rows
from ..reading.spellings import where


def joined(parts: list[Rows]) -> Rows:
    frame, lines = pl.concat(part.frame for part in parts), np.concatenate([part.lines for part in parts])
    return Rows(frame, lines, [each for part in parts for each in part.unreadable], parts[0].delimiter)


def taken(rows: Rows, order: Array) -> Rows:
    return replace(rows, frame=rows.frame[order], lines=rows.lines[order])


def sorted_by(rows: Rows, keys: list[pl.Series]) -> Rows:
    """Rows that tie stay in order, and a row with no key stays after the one before it."""
    frame = pl.DataFrame([key.forward_fill().alias(str(number)) for number, key in enumerate(keys)])
    return taken(rows, frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy())


def sort_keys(cells: pl.Series) -> list[pl.Series]:
    """Numbers sort as numbers, and so does the number that ends a name: row9 comes before row10."""
    numbers = cells.cast(pl.Float64, strict=False)
    stem = where(numbers.is_null(), cells.str.replace(r"[0-9]+$", ""), cells.str.head(0))
    ending = cells.str.extract(r"([0-9]+)$").cast(pl.Float64).fill_null(0)
    return [
        stem,
        where(cells.is_not_null(), numbers.fill_null(ending)),
        cells.cast(pl.Int128, strict=False).fill_null(0),
    ]


def gather(cells: pl.Series, anchors: Array, free: Array) -> tuple[pl.Series, Array]:
    """For each anchor, the cells of the unbroken run of free rows after it; and which rows were so used."""
    members = free & cells.is_not_null().to_numpy()
    leader = np.maximum.accumulate(np.where(members, -1, np.arange(len(cells))))
    used = members & (leader >= 0) & anchors[leader]
    lists = pl.DataFrame({"row": leader[used], "cells": cells.filter(used)}).group_by("row").agg("cells")
    places = np.full(len(cells), lists.height)
    places[lists["row"].to_numpy()] = np.arange(lists.height)
    return lists["cells"].extend_constant(None, 1).gather(places), used


def changed(cells: list[pl.Series], sessions: pl.Series, among: Array) -> Array:
    """The rows `among` whose cells differ from those of their session's previous such row. Empty rows do not count."""
    frame = pl.DataFrame([each.alias(str(number)) for number, each in enumerate(cells)])
    watched = [pl.col(name) for name in frame.columns]
    frame = frame.with_columns(session=sessions).with_row_index("row").filter(among)
    frame = frame.filter(pl.any_horizontal(each.is_not_null() for each in watched)).sort("session", maintain_order=True)
    differs = pl.any_horizontal(each.ne_missing(each.shift()) for each in [*watched, pl.col("session")])
    result = np.zeros(len(among), bool)
    result[frame.filter(differs)["row"].to_numpy()] = True
    return result


class Positions:
    """Numbers each session's rows, on from where an earlier file left off."""

    def __init__(self) -> None:
        self._counts: dict[str | None, int] = {}

    def of(self, sessions: pl.Series) -> pl.Series:
        counts = dict(sessions.alias("session").value_counts().iter_rows())
        before = {session: self._counts.get(session, 0) for session in counts}
        self._counts |= {session: before[session] + count for session, count in counts.items()}
        within = pl.DataFrame({"session": sessions}).select(pl.int_range(pl.len()).over("session")).to_series()
        return within + sessions.replace_strict(before, default=0, return_dtype=pl.Int64) if before else within


class Cuts:
    """Where each user's sessions start, over all the files of an import."""

    def __init__(self, moments: list[pl.DataFrame], gap_minutes: float) -> None:
        """`moments` have the columns `user` and `time`."""
        frame = pl.concat(moments).drop_nulls().sort("user", "time")
        pause = pl.col("time").cast(pl.Int64).diff() > gap_minutes * 60e6
        starts = frame.filter(pause | pl.col("user").ne_missing(pl.col("user").shift()))
        named = pl.col("user") + pl.col("time").dt.strftime("-%Y%m%dT%H%M%S%.f")
        self._starts = starts.with_columns(session=named).sort("time")

    def sessions(self, users: pl.Series, times: pl.Series) -> pl.Series:
        rows = pl.DataFrame({"user": users, "time": times}).with_row_index("row").sort("time")
        return rows.join_asof(self._starts, on="time", by="user", check_sortedness=False).sort("row")["session"]
