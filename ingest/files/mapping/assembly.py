"""Putting the records that a mapping's rules give into batches, row by row and, within a row, rule by rule."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from ....engine.arrays import Array
from ....engine.intake.batch import Batch, Records, Table, Unreadable
from ....engine.intake.rows import as_sent
from ....engine.tables import flattened
from .values import Column

RECORDS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Yield:
    """What one rule makes of a part of a file."""

    chosen: Array
    fields: dict[str, Column]
    """For every row, chosen or not. Rules that work a field out alike share the `Column`."""


def attributes_of(columns: dict[str, Column]) -> Column:
    members = []
    for name, column in columns.items():
        quoted = pl.struct(pl.lit(column.values).alias("v")).struct.json_encode().str.slice(5).str.head(-1)
        members.append(pl.when(column.values.is_not_null()).then(pl.lit(f"{json.dumps(name)}:") + quoted))
    text = pl.select(pl.concat_str(members, separator=",", ignore_nulls=True)).to_series()
    problems = [column.problems for column in columns.values() if column.problems is not None]
    objects = "{" + text.replace("", None) + "}"
    return Column(objects, pl.select(pl.coalesce(problems)).to_series() if problems else None, objects)


def batches(yields: list[Yield], lines: Array, origin: str) -> Iterator[Batch]:
    step = max(1, RECORDS_AT_ONCE * len(lines) // max(1, sum(int(each.chosen.sum()) for each in yields)))
    for start in range(0, len(lines), step):
        part = slice(start, start + step)
        rows, rules = np.nonzero(np.stack([each.chosen[part] for each in yields], axis=1))
        if len(rows):
            yield from _assembled(yields, part, rows, rules, lines[part], origin)


def _assembled(
    yields: list[Yield], part: slice, rows: Array, rules: Array, lines: Array, origin: str
) -> Iterator[Batch]:
    height = len(lines)
    one_each = len(rows) == height and bool((rows == np.arange(height)).all())
    values: list[pl.Series] = []
    faults: dict[str, tuple[pl.Series, pl.Series]] = {}
    for name in dict.fromkeys(name for each in yields for name in each.fields):
        columns = {id(column): column for each in yields if (column := each.fields.get(name))}
        numbers = {key: number for number, key in enumerate(columns)}
        source = np.array([numbers.get(id(each.fields.get(name)), -1) for each in yields])
        places = None
        if not (one_each and not source.any()):
            # The candidates are laid end to end, with one null after them for the rules that lack the field.
            picked = source[rules]
            places = np.where(picked < 0, len(columns) * height, picked * height + rows).astype(np.uint32)
        values.append(_picked([column.values for column in columns.values()], part, places).alias(name))
        if any(column.problems is not None for column in columns.values()):
            blank = pl.Series(dtype=pl.String).clear(len(yields[0].chosen))
            problems = [blank if each.problems is None else each.problems for each in columns.values()]
            raw = [blank if each.problems is None or each.raw is None else each.raw for each in columns.values()]
            faults[name] = (_picked(problems, part, places), _picked(raw, part, places))
    frame, lines = pl.DataFrame(values), lines[rows]
    faulty = np.zeros(len(rows), bool)
    for problems, _ in faults.values():
        faulty |= problems.is_not_null().to_numpy()
    if not faulty.any():
        yield Table(frame, origin, pl.Series(lines))
        return
    yield Table(frame.filter(~faulty), origin, pl.Series(lines[~faulty]))
    yield Records(list(_unreadable(frame, faults, faulty)), origin, lines[faulty].tolist())


def _picked(candidates: list[pl.Series], part: slice, places: Array | None) -> pl.Series:
    candidates = [each[part] for each in candidates]
    if places is None:
        return candidates[0]
    if len({each.dtype for each in candidates}) > 1:
        candidates = [flattened(each.alias("cells").to_frame()).to_series() for each in candidates]
    return pl.concat([*candidates, candidates[0].clear(1)]).gather(places)


def _unreadable(
    frame: pl.DataFrame, faults: dict[str, tuple[pl.Series, pl.Series]], faulty: Array
) -> Iterator[Unreadable]:
    """Each as the record that it would have been, so that it can be mended and sent again."""
    for row, record in zip(np.flatnonzero(faulty).tolist(), frame.filter(faulty).iter_rows(named=True), strict=True):
        wrong = {name: raw[row] for name, (problems, raw) in faults.items() if problems[row] is not None}
        field = next(iter(wrong))
        given = {name: value for name, value in (record | wrong).items() if value is not None}
        yield Unreadable(as_sent(given), faults[field][0][row], field)
