"""Who wrote to the log, and what they wrote last."""

from typing import TYPE_CHECKING

import polars as pl

from ..arrays import Array
from .database import literal

if TYPE_CHECKING:
    from .store import Store

_RECENT = 10_000


def first_writers(store: "Store", streams: Array) -> dict[int, str]:
    """The writer of the first event to arrive in each of these streams."""
    events = store.events.of_streams(streams, ["stream", "log_arrival", "log_writer"]).sort("log_arrival")
    return dict(events.unique("stream", keep="first").select("stream", "log_writer").iter_rows())


def latest_events(store: "Store", study: str | None, limit: int) -> pl.DataFrame:
    """The events stored last, newest first. The search widens from the end of the log until it has enough."""
    in_study = "true" if study is None else f"study = {literal(study)}"
    head, reach = store.last_position, _RECENT
    while True:
        events = store.log.frame(f"""
            SELECT make_timestamp(log_arrival) AS received, study, session_id, client_id, timestamp, type, text,
                doc_id, term, log_writer AS writer
            FROM events WHERE position > {head - reach} AND {in_study} ORDER BY position DESC LIMIT {int(limit)}
        """)
        if events.height >= limit or reach >= head:
            return events
        reach *= 30
