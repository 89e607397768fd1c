"""Deciding which documents and collection settings make a new revision."""

import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np
import polars as pl

from ..keys import document_key
from ..store import Store
from .identity import content_hash, halves

_CONTENT = ["content_high", "content_low"]
_SPILL_BYTES = 32_000_000


def prepare_documents(records: pl.DataFrame) -> pl.DataFrame:
    """Give each record its collection, its key and the hash of its content."""
    blank = {"collection": pl.String, "doc_id": pl.String, "if_absent": pl.Boolean, "log_arrival": pl.Int64}
    records = records.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in blank.items() if name not in records.columns
    ).with_columns(collection=pl.coalesce("collection", "study"))
    content = [name for name in records.columns if name in ("type", "title", "text", "attributes", "language")]
    hashes = records.select(content=content_hash(content)).to_series()
    return records.with_columns(
        *halves(hashes, "content"), doc_key=document_key(pl.col("collection"), pl.col("doc_id"))
    )


class PendingDocuments:
    """The documents of one file or request, held until its end, because only its last record for each id counts."""

    def __init__(self) -> None:
        self._keys: list[pl.DataFrame] = []
        self._held: list[pl.DataFrame | tuple[int, int]] = []
        self._bytes = 0
        self._spill: IO[bytes] | None = None
        self.count = 0

    def add(self, documents: pl.DataFrame) -> None:
        self.count += documents.height
        self._keys.append(documents.select("doc_key", *_CONTENT, "if_absent", "log_arrival"))
        self._bytes += documents.estimated_size()
        if self._bytes < _SPILL_BYTES:
            self._held.append(documents)
            return
        self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115
        data = documents.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getbuffer()
        self._held.append((self._spill.tell(), len(data)))
        self._spill.write(data)

    def changes(self, store: Store) -> Iterator[pl.DataFrame]:
        """The records that change their collection, in order. The caller holds `store.writing`."""
        if not self.count:
            return
        wanted = _changing(store, pl.concat(self._keys))
        start = 0
        for held in self._held:
            if isinstance(held, tuple):
                assert self._spill
                self._spill.seek(held[0])
                held = pl.read_ipc(self._spill.read(held[1]))
            changed = held.filter(wanted[start : start + held.height]).drop("if_absent")
            start += held.height
            if changed.height:
                yield changed
        if self._spill:
            self._spill.close()


def _changing(store: Store, records: pl.DataFrame) -> pl.Series:
    stored = store.documents.versions(np.unique(records["doc_key"].to_numpy()))
    rows = records.with_row_index("row")
    # An export carries every version with its arrival key, and a copy needs them all to reach the same revisions.
    exported = pl.col("log_arrival").is_not_null()
    version = ["doc_key", *_CONTENT, "log_arrival"]
    history = rows.filter(exported).unique(version, keep="first").join(stored, version, "anti")
    # Another store's older version must not displace a newer one.
    newest = stored.group_by("doc_key").agg(newest=pl.max("log_arrival"))
    history = history.join(newest, "doc_key", "left").filter(pl.col("log_arrival") >= pl.col("newest").fill_null(0))
    latest = rows.filter(~exported & pl.col("if_absent").is_null()).unique("doc_key", keep="last")
    changed = latest.join(stored.unique("doc_key", keep="last"), ["doc_key", *_CONTENT], "anti")
    absent = rows.filter(~exported & pl.col("if_absent")).unique("doc_key", keep="first")
    for present in (stored, latest, history):
        absent = absent.join(present, "doc_key", "anti")
    return rows["row"].is_in(pl.concat([each["row"] for each in (history, changed, absent)]).implode())


def with_revisions(store: Store, documents: pl.DataFrame) -> pl.DataFrame:
    latest = {name: store.documents.state(name).revision for name in documents["collection"].unique()}
    base = pl.col("collection").replace_strict(latest, return_dtype=pl.Int64)
    return documents.with_columns(revision=base + pl.int_range(1, pl.len() + 1).over("collection"))
