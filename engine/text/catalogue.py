"""Finding the collection that a request means, and its documents."""

import numpy as np
import polars as pl

from ..errors import NotFound, OstensiveError, unknown
from ..keys import document_key
from ..replay.codes import SNIPPET
from ..replay.replay import Replay
from ..store import Store
from ..store.texts import document_counts, titles_between
from .index import Snapshot, collection_at

TITLES_AT_ONCE = 32_768


def one_collection(store: Store, name: str | None) -> str:
    """The collection named, or the only one there is."""
    names = sorted(store.documents.collections)
    if name is not None and name not in names:
        raise unknown("collection", name, names)
    if not names:
        raise NotFound(f"There are no documents in {store.directory} yet. Add some with `ostensive index FILE`.")
    if name is None and len(names) > 1:
        raise OstensiveError(f"There are several collections, so name one with --collection: {', '.join(names[:100])}.")
    return name or names[0]


def snapshot_of(store: Store, name: str | None, revision: int | None = None) -> Snapshot:
    name = one_collection(store, name)
    latest = store.documents.state(name).revision
    if revision is not None and not 0 <= revision <= latest:
        raise OstensiveError(f"--revision should be from 0 to {latest}, the latest of {name!r}, not {revision}.")
    return collection_at(store, name, revision)


def titles_of(store: Store, collection: Snapshot, rows: list[int]) -> list[str | None]:
    """Titles stay in memory, a block at a time, because a query for ten takes far longer than the search."""
    name = collection.index.collection
    blocks: dict[int, pl.Series] = store.kept(("titles", name), dict)
    titles = []
    for row in rows:
        number, place = divmod(row, TITLES_AT_ONCE)
        if (block := blocks.get(number)) is None or place >= len(block):
            block = blocks[number] = titles_between(store, name, row - place, row - place + TITLES_AT_ONCE)
        titles.append(block[place])
    return titles


def collection_rows(store: Store) -> pl.DataFrame:
    counts = document_counts(store)
    rows = [
        (name, counts.get(name, 0), state.revision, state.language())
        for name, state in sorted(store.documents.collections.items())
    ]
    schema = {"collection": pl.String, "documents": pl.Int64, "revision": pl.Int64, "language": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def current_documents(store: Store, collection: str, doc_ids: list[str], session: Replay | None) -> pl.DataFrame:
    """One row for each id. A text that the session saw stands in for the collection's."""
    wanted = pl.DataFrame({"doc_id": doc_ids}, {"doc_id": pl.String})
    keys = wanted.with_columns(key=document_key(pl.lit(collection), pl.col("doc_id")))["key"].to_numpy()
    found = store.documents.current(np.unique(keys))
    if session is not None:
        seen = session.events.frame(session.kinds == SNIPPET, *found.columns)
        seen = seen.filter(pl.any_horizontal(pl.col("title", "text").is_not_null()))
        found = pl.concat([found, seen]).unique("doc_id", keep="last")
    return wanted.join(found, "doc_id", "left", maintain_order="left")
