"""Cutting a long import into commits of whole row groups.

DuckDB compresses a whole row group once and writes it straight to the file. A part of one goes through the write-ahead
log, and is compressed again when it fills, which costs half as much time again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from ..store.extents import ROW_GROUP

if TYPE_CHECKING:
    from .append import Prepared

COMMIT_EVENTS = 2 * ROW_GROUP
"""It takes two for DuckDB to compress on two threads."""
HELD_BYTES = 128_000_000


def in_row_groups(batches: Iterable["Prepared"]) -> Iterator["Prepared"]:
    """The same records in the same order. Events held back are still given out if reading fails."""
    held: Prepared | None = None
    try:
        for batch in batches:
            if held and held.events is not None:
                if batch.origin != held.origin:
                    yield held
                elif batch.events is None:
                    batch = replace(batch, events=held.events)
                else:
                    batch = replace(batch, events=pl.concat([held.events, batch.events], how="diagonal"))
            held, events = None, batch.events
            if events is not None and events.estimated_size() < HELD_BYTES and events.height % COMMIT_EVENTS:
                whole = events.height - events.height % COMMIT_EVENTS
                held = replace(batch, events=events.slice(whole), documents=None, rejections=[])
                batch = replace(batch, events=events.head(whole) if whole else None)
            if batch.events is not None or batch.documents is not None or batch.rejections:
                yield batch
    except Exception:
        if held:
            yield held
        raise
    if held:
        yield held
