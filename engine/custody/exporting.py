"""The log as records that can be imported again: tombstones, then documents, then events, each in order of arrival."""

import json
from functools import cache
from typing import Any

import polars as pl
import polars_hash

from ...schemas.columns import columns
from ...schemas.values import object_text
from ..errors import OstensiveError
from ..intake.confinement import KEY_PREFIX
from ..intake.rows import DTYPES
from ..keys import SEPARATOR
from ..replay.finding import check_study
from ..results import Result
from ..store import Store, erasing, exporting

_LEADING = ("type", "study", "session_id", "timestamp")
_PERSONAL = ("user_id", "client_id", "session_id", "query_id", "event_id")


@cache
def record_schema() -> dict[str, Any]:
    names = [*_LEADING, *(name for name in columns() if name != "if_absent")]
    return {name: DTYPES[columns()[name]] for name in sorted(dict.fromkeys(names), key=lambda n: n.startswith("log_"))}


def as_records(rows: pl.DataFrame) -> pl.DataFrame:
    """With every column of an export, in its order."""
    whole = rows.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in record_schema().items() if name not in rows.columns
    )
    return whole.select(*record_schema())


def plan(store: Store, study: str | None) -> Result:
    """Stored rows never change, so the pages up to one position are a snapshot for as long as the file is the same."""
    if study not in store.documents.collections:
        check_study(store, study)
    until = store.last_position
    collections = [] if study is None else exporting.collections_of(store, study, until)
    tombstones = erasing.tombstones(store, study).height
    parts = [pl.DataFrame({"first": [0], "last": [0], "records": [tombstones], "part": ["tombstones"]})]
    for table in ("documents", "events"):
        parts.append(exporting.pages(store, table, study, collections, until).with_columns(part=pl.lit(table)))
    pages = pl.concat(parts, how="vertical_relaxed").filter(pl.col("records") > 0)
    return Result(file_id=store.file_id, study=study, collections=collections, pages=pages)


def page(
    store: Store, file_id: str, part: str, span: tuple[int, int], study: str | None, collections: list[str]
) -> pl.DataFrame:
    if file_id != store.file_id:
        raise OstensiveError("Something was erased from the log while it was being read. Run this again.")
    if part == "tombstones":
        return erasing.tombstones(store, study).with_columns(type=pl.lit("tombstone"))
    if part not in ("documents", "events"):
        raise OstensiveError(f"{part!r} is not a part of the log. Use the pages that export_plan lists.")
    rows = exporting.page(store, part, study, collections, *span)
    return rows.select(name for name in record_schema() if name in rows.columns and rows[name].null_count() < len(rows))


def pseudonymised(store: Store, records: pl.DataFrame) -> pl.DataFrame:
    """Other ids are often made of the user's, and a derived event id is a hash of it, so they are all replaced."""
    key = exporting.pseudonym_key(store)

    def pseudonyms(name: str) -> pl.Series:
        distinct = records.select("study", name).drop_nulls().unique()
        text = pl.concat_str(
            pl.lit(key), pl.col("study").str.len_bytes(), "study", pl.lit(name), name, separator=SEPARATOR
        )
        hashed = polars_hash.CryptographicHashingNameSpace(text).sha2_256().str.head(32 if name == "event_id" else 20)
        # The letter keeps a spreadsheet from reading a pseudonym as a number.
        table = distinct.with_columns(pseudonym=hashed if name == "event_id" else name[0] + hashed)
        return records.select("study", name).join(table, ["study", name], "left", maintain_order="left")["pseudonym"]

    replaced = records.with_columns(pseudonyms(name).alias(name) for name in _PERSONAL if name in records.columns)
    if "log_writer" in records.columns:  # A participant's credential is named after them.
        writer = pl.col("log_writer")
        renamed = pl.when(writer.str.starts_with(KEY_PREFIX)).then(KEY_PREFIX + pseudonyms("log_writer"))
        replaced = replaced.with_columns(log_writer=renamed.otherwise(writer))
    for name in ("user_id", "client_id", "session_id"):
        if {name, "attributes"} <= set(records.columns):
            attributes = replaced["attributes"]
            rows = records.select(pl.col("attributes").str.contains(pl.col(name), literal=True)).to_series().arg_true()
            found = zip(attributes.gather(rows), records[name].gather(rows), replaced[name].gather(rows), strict=True)
            texts = [object_text(_swapped(json.loads(text), old, new)) for text, old, new in found]
            replaced = replaced.with_columns(attributes.clone().scatter(rows, pl.Series(texts, dtype=pl.String)))
    return replaced


def _swapped(value: object, old: str, new: str) -> object:
    if isinstance(value, dict):
        return {key: _swapped(member, old, new) for key, member in value.items()}
    if isinstance(value, list):
        return [_swapped(member, old, new) for member in value]
    return new if value == old else value
