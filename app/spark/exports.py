"""Checking the exports, and gathering what every partition needs from them: collections and tombstones."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from ...engine import OstensiveError, Workspace
from ...engine.custody.exporting import record_schema
from ...engine.intake.batch import Table
from ...engine.text.index import collection_at

_DOCUMENTS_AT_ONCE = 20_000
_IN_COLLECTION = pl.col("type").is_in(["document", "collection"]) & pl.col("session_id").is_null()


def _scan(export: Path) -> pl.LazyFrame:
    return pl.scan_parquet(export, glob=False)


def count_records(export: Path) -> int:
    """Other tables of events are refused: without ids and arrival keys, copies could not be told from repeats."""
    advice = "Make it with `ostensive export --to FILE.parquet`."
    if not export.is_file():
        raise OstensiveError(f"{export} is not a file. {advice}")
    try:
        if missing := [name for name in record_schema() if name not in _scan(export).collect_schema()]:
            raise OstensiveError(f"{export} is not an export, as it has no column {missing[0]!r}. {advice}")
        return _scan(export).select(pl.len()).collect().item()
    except (OSError, pl.exceptions.PolarsError):
        raise OstensiveError(f"{export} cannot be read as Parquet. {advice}") from None


def _latest_documents(exports: Sequence[Path]) -> Iterator[Table]:
    """Each server numbers revisions in its own way, so the version that reached any of them last is the current one."""
    # The running maximum keeps each export's own order, also where its store was itself put together from exports.
    versions = pl.concat(
        _scan(export)
        .with_row_index("row")
        .filter(_IN_COLLECTION)
        .select("collection", "doc_id", "row", file=number, arrived=pl.col("log_arrival").cum_max())
        for number, export in enumerate(exports)
    )
    latest = versions.sort("arrived", "file", "row").unique(["collection", "doc_id"], keep="last").collect()
    for number, export in enumerate(exports):
        for part in latest.filter(file=number).sort("row").iter_slices(_DOCUMENTS_AT_ONCE):
            rows, first = part["row"], part["row"][0]
            span = _scan(export).slice(first, rows[-1] - first + 1).with_row_index("row", first)
            yield Table(span.filter(pl.col("row").is_in(rows.implode())).drop("row").collect(), str(export), rows + 1)


def make_starting_store(exports: Sequence[Path], directory: Path) -> None:
    """A store with no events, which each partition copies. Its collections are indexed here, once."""
    with Workspace(directory) as workspace:
        tombstones = pl.concat(_scan(export).filter(type="tombstone") for export in exports).unique().collect()
        for records in (tombstones, _latest_documents(exports)):
            if rejections := workspace.append(records).rejections:
                raise OstensiveError(f"An export holds a record that is not valid: {rejections[0]}")
        if tombstones.height:
            # Done here, it spares each partition a rewrite that would throw the index away.
            workspace.forget(marked=True)
        with workspace._store.opened() as store:
            for name in store.documents.collections:
                collection_at(store, name)
