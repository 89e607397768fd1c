"""The documents that this store has to pass on to the other servers of its group."""

import polars as pl

from .database import Database, literal

_FIELDS = "type, study, collection, doc_id, title, text, language, attributes"


def documents_after(log: Database, position: int, except_writer: str, limit: int) -> pl.DataFrame:
    """The next versions and settings, oldest first, each with its `position`."""
    return log.frame(f"""
        SELECT position, {_FIELDS} FROM documents
        WHERE position > {position:d} AND log_writer IS DISTINCT FROM {literal(except_writer)}
        ORDER BY position LIMIT {limit:d}
    """)
