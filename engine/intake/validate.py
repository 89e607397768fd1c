"""Validating a batch of any shape: in bulk where that is quicker, and by Pydantic for whatever is left."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, tzinfo

import numpy as np
import polars as pl

from ..arrays import Array
from .batch import Batch, JsonLines, Records, Table
from .bulk import check_table
from .rows import RawJson, Validated, judge

BULK_ROWS = 1_000
"""Below this many rows, Pydantic alone is quicker than setting up the bulk check."""


def validate(batch: Batch, zone: tzinfo = UTC) -> Validated:
    if isinstance(batch, JsonLines):
        return _json_lines(batch, zone)
    if isinstance(batch, Table):
        return _table(batch, zone)
    return _records(batch, zone)


def _records(batch: Records, zone: tzinfo) -> Validated:
    lines = range(1, len(batch.items) + 1) if batch.lines is None else batch.lines
    return judge(zip(lines, batch.items, strict=True), batch.origin, zone)


def _json_lines(batch: JsonLines, zone: tzinfo) -> Validated:
    if len(batch.data) < 4_000_000 and batch.size <= BULK_ROWS:
        numbered = enumerate(batch.data.split(b"\n"), batch.first_line)
        return judge(((line, RawJson(data)) for line, data in numbered if data.strip()), batch.origin, zone)
    from .json_lines import Lines, check_lines

    lines = Lines(batch.data)
    numbers = np.arange(batch.first_line, batch.first_line + len(lines))
    plain = list(check_lines(lines, zone))
    doubted = ((row, RawJson(lines[row])) for row in _others(plain, len(lines)).tolist() if lines[row].strip())
    return _together(plain, numbers, judge(doubted, batch.origin, zone))


def _table(batch: Table, zone: tzinfo) -> Validated:
    frame = batch.frame
    numbers = np.arange(1, frame.height + 1) if batch.lines is None else np.asarray(batch.lines, np.int64)
    plain = []
    if frame.height >= BULK_ROWS:
        typed, accepted = check_table(frame, zone)
        plain.append((typed, np.flatnonzero(accepted.to_numpy())))
    rows = _others(plain, frame.height)
    doubted = (
        {key: value for key, value in row.items() if value is not None} for row in frame[rows].iter_rows(named=True)
    )
    return _together(plain, numbers, judge(zip(rows.tolist(), doubted, strict=True), batch.origin, zone))


def _others(plain: Iterable[tuple[pl.DataFrame, Array]], count: int) -> Array:
    doubted = np.ones(count, bool)
    for _, rows in plain:
        doubted[rows] = False
    return np.flatnonzero(doubted)


def _together(plain: list[tuple[pl.DataFrame, Array]], numbers: Array, judged: Validated) -> Validated:
    """In the order of the batch's rows, which `judged` has in place of lines, because lines need not ascend."""
    frames = [frame.with_columns(line=rows) for frame, rows in plain if len(rows)]
    if judged.frame.height or not frames:
        frames.append(judged.frame)
    frame = frames[0] if len(frames) == 1 else pl.concat(frames, how="diagonal").sort("line")
    rejections = [replace(rejection, line=int(numbers[rejection.line])) for rejection in judged.rejections]
    return Validated(frame.with_columns(line=numbers[frame["line"].to_numpy()]), rejections, judged.origin)
