"""Reading documents by their revision, which the index knows and the table is in order of."""

from typing import TYPE_CHECKING

import polars as pl

from ..arrays import Array
from .database import among, literal, quoted

if TYPE_CHECKING:
    from .store import Store


def versions_at(store: "Store", collection: str, revisions: Array, columns: list[str]) -> pl.DataFrame:
    """These columns of the document that each revision added, in the order asked."""
    condition, frames = among("revision", revisions)
    sql = f"SELECT revision, {quoted(columns)} FROM documents WHERE {condition} AND collection = {literal(collection)}"
    found = store.log.frame(sql, **frames)
    return pl.DataFrame({"revision": revisions}).join(found, "revision", maintain_order="left").drop("revision")


def document_counts(store: "Store") -> dict[str, int]:
    return dict(
        store.log.run(
            "SELECT collection, count(DISTINCT doc_key) FILTER (doc_id IS NOT NULL) FROM documents GROUP BY 1"
        )
    )
