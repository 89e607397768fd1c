"""The 64-bit keys by which the log finds the rows of a session, a client or a document."""

from functools import lru_cache

import polars as pl
import polars_hash

from .arrays import Array

SEPARATOR = "\x1f"


def _key(study: pl.Expr, kind: pl.Expr, name: pl.Expr) -> pl.Expr:
    # The study's length keeps ("a", "b/c") apart from ("a/b", "c"), whatever characters the names hold.
    text = pl.concat_str(study.str.len_bytes(), study, kind, name, separator=SEPARATOR)
    return polars_hash.NonCryptographicHashingNameSpace(text).xxh3_64()


@lru_cache(maxsize=256)
def stream_key(columns: tuple[str, ...]) -> pl.Expr:
    """The stream of each event in a frame with these columns: its session, or its client if it names no session."""
    session, client = (
        pl.col(name) if name in columns else pl.lit(None, pl.String) for name in ("session_id", "client_id")
    )
    kind = pl.when(session.is_null()).then(pl.lit("client_id")).otherwise(pl.lit("session_id"))
    return _key(pl.col("study"), kind, pl.coalesce(session, client)).alias("stream")


def keys_of(study: str | pl.Series, field: str, names: pl.Series) -> Array:
    """The keys of these session ids, client ids or query ids."""
    frame = names.cast(pl.String).to_frame("name").with_columns(study=pl.lit(study))
    return frame.select(_key(pl.col("study"), pl.lit(field), pl.col("name"))).to_series().to_numpy()


def document_key(collection: pl.Expr, doc_id: pl.Expr) -> pl.Expr:
    """The key of a document, or of the collection's settings where there is no `doc_id`."""
    return _key(collection, pl.lit("doc_id"), doc_id.fill_null(""))
