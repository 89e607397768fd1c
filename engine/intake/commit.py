"""Writing to the log: the one place where positions and arrival keys are given out."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import astuple

import numpy as np
import polars as pl
import polars_hash

from ..store import Store
from .rows import Rejection
from .versions import with_revisions

_REJECTION = {"origin": pl.String, "line": pl.Int64, "field": pl.String, "reason": pl.String, "record": pl.String}


def rejection_rows(rejections: Sequence[Rejection], study: str, writer: str) -> pl.DataFrame:
    rows = pl.DataFrame([astuple(rejection) for rejection in rejections], _REJECTION, orient="row")
    rows = rows.with_columns(study=pl.lit(study), writer=pl.lit(writer))
    text = pl.concat_str(pl.all(), separator="\x1f", ignore_nulls=True)
    return rows.with_columns(
        rejection_id=polars_hash.NonCryptographicHashingNameSpace(text).xxh3_64(),
        received=pl.lit(time.time_ns() // 1000).cast(pl.Datetime("us")),
    )


def commit(
    store: Store,
    events: pl.DataFrame | None = None,
    documents: pl.DataFrame | None = None,
    rejections: pl.DataFrame | None = None,
    also: Callable[[], None] | None = None,
) -> None:
    """Store new rows in one synced transaction, with whatever `also` writes. The caller holds `store.writing`."""
    position, arrival = store.last_position, max(store.last_arrival, time.time_ns() // 1000)
    tables = []
    if documents is not None:
        documents = with_revisions(store, documents)
    for table, rows in ((store.events, events), (store.documents, documents)):
        if rows is not None and rows.height:
            steps = np.arange(1, rows.height + 1)
            arrivals = pl.Series("log_arrival", arrival + steps)
            if "log_arrival" in rows.columns:
                arrivals = rows["log_arrival"].fill_null(arrivals)
            kept = [cells for cells in rows.get_columns() if cells.name not in ("line", "log_arrival")]
            tables.append((table, pl.DataFrame([*kept, arrivals, pl.Series("position", position + steps)])))
            position, arrival = position + rows.height, max(arrival, int(arrivals.to_numpy().max()))
    if tables and tables[0][0] is store.events:
        store.staging.make_room(tables[0][1])
    with store.log_file.transaction() if also or len(tables) + (rejections is not None) > 1 else nullcontext():
        for table, rows in tables:
            table.insert(rows)
        if rejections is not None:
            store.rejected.insert(rejections)
        if also:
            also()
    for table, rows in tables:
        table.committed(rows)
    store.last_position, store.last_arrival = position, arrival
    store.events.save(position)
