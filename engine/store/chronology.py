"""When a collection's documents, and a study's events and snippets, became known."""

from typing import TYPE_CHECKING

import polars as pl

from .database import literal

if TYPE_CHECKING:
    from .store import Store

_MOMENT = "CASE WHEN log_clock IS NULL THEN coalesce(epoch_us(timestamp), log_arrival) ELSE log_arrival END"
_VERSION = "hash(doc_id, title, text)"


def document_chronology(store: "Store", study: str, collection: str, revision: int) -> pl.DataFrame:
    """For each revision in order: when it `arrived`, and when its document was first `shown` in the study, if a
    session's snippet with the same text came before the revision did."""
    return store.log.frame(f"""
        WITH snippets AS (
            SELECT {_VERSION} AS version, min({_MOMENT}) AS shown, min(log_arrival) AS logged FROM events
            WHERE study = {literal(study)} AND type = 'document' GROUP BY version
        )
        SELECT log_arrival AS arrived, CASE WHEN logged < log_arrival THEN shown END AS shown
        FROM documents LEFT JOIN snippets ON version = {_VERSION}
        WHERE collection = {literal(collection)} AND revision <= {revision} ORDER BY revision
    """)


def latest_real_time(store: "Store", study: str) -> int | None:
    """In microseconds."""
    sql = f"SELECT epoch_us(max(timestamp)) FROM events WHERE study = {literal(study)} AND log_clock IS NULL"
    return store.log.run(sql)[0][0]
