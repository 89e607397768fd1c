"""The table of document versions and collection settings. Each row is one revision of its collection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from ..arrays import Array
from .database import INLINE_KEYS, among, literal, quoted

if TYPE_CHECKING:
    from .store import Store

DEFAULT_LANGUAGE = "english"


@dataclass(frozen=True)
class CollectionState:
    revision: int = 0
    languages: tuple[tuple[int, str], ...] = ()
    """Each setting of the language, with the revision that it made."""

    def language(self, revision: int | None = None) -> str:
        settings = [name for since, name in self.languages if revision is None or since <= revision]
        return settings[-1] if settings else DEFAULT_LANGUAGE


class Documents:
    def __init__(self, store: "Store") -> None:
        self._store = store
        self.collections: dict[str, CollectionState] = {}
        self.settings_made = 0
        """Rises whenever any collection's settings change."""
        self.committed(
            store.log_file.frame("""
                SELECT collection, max(revision) AS revision, language FROM documents
                GROUP BY collection, language, CASE WHEN language IS NOT NULL THEN revision END ORDER BY 2
            """)
        )

    def state(self, collection: str) -> CollectionState:
        return self.collections.get(collection) or CollectionState()

    def insert(self, documents: pl.DataFrame) -> None:
        self._store.log_file.insert("documents", documents)

    def committed(self, documents: pl.DataFrame) -> None:
        """Take in rows that have just been committed."""
        states = dict(self.collections)
        for name, revision in documents.group_by("collection").agg(pl.col("revision").max()).iter_rows():
            states[name] = replace(self.state(name), revision=revision)
        if "language" in documents.columns:
            settings = documents.drop_nulls("language").select("collection", "revision", "language")
            for name, revision, language in settings.iter_rows():
                states[name] = replace(states[name], languages=(*states[name].languages, (revision, language)))
        self.collections = states
        self.settings_made = sum(len(state.languages) for state in states.values())

    def versions(self, doc_keys: Array) -> pl.DataFrame:
        """What identifies each stored version of these documents, oldest first."""
        condition, frames = among("doc_key", doc_keys)
        return self._store.log_file.frame(
            f"""SELECT doc_key, content_high, content_low, log_arrival FROM documents WHERE {condition}
                ORDER BY position""",
            **frames,
        )

    def revisions(self, collection: str, after: int, until: int) -> pl.DataFrame:
        """`doc_id`, `title` and `text` of a range of revisions, in order. A change of settings has no `doc_id`."""
        return self._store.log_file.frame(f"""
            SELECT revision, doc_id, title, text FROM documents
            WHERE collection = {literal(collection)} AND revision > {after} AND revision <= {until}
        """).sort("revision")

    def current(self, doc_keys: Array, columns: Sequence[str] = ("title", "text")) -> pl.DataFrame:
        """`doc_id` and these columns of the latest version of each of these documents."""
        # Given several keys, DuckDB unpacks the texts of two thousand documents for each. Given one, it does not.
        is_few = "text" in columns and 0 < len(doc_keys) <= INLINE_KEYS
        select, parts = f"SELECT position, doc_id, {quoted(columns)} FROM documents", []
        for keys in doc_keys[:, None] if is_few else [doc_keys]:
            condition, frames = among("doc_key", keys)
            parts.append(self._store.log_file.frame(f"{select} WHERE {condition}", **frames))
        return pl.concat(parts).sort("position").unique("doc_id", keep="last", maintain_order=True).drop("position")
