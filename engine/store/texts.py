"""What listings need from the table of documents."""

from typing import TYPE_CHECKING

import polars as pl

from .database import literal

if TYPE_CHECKING:
    from .store import Store


def titles_between(store: "Store", collection: str, after: int, until: int) -> pl.Series:
    """The title that each revision in a range added, in order."""
    return store.log_file.frame(f"""
        SELECT revision, title FROM documents
        WHERE revision > {after} AND revision <= {until} AND collection = {literal(collection)}
    """).sort("revision")["title"]


def document_counts(store: "Store") -> dict[str, int]:
    return dict(
        store.log_file.run(
            "SELECT collection, count(DISTINCT doc_key) FILTER (doc_id IS NOT NULL) FROM documents GROUP BY 1"
        )
    )
