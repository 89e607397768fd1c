"""Topics with their judgements, as the truth that simulated searchers act on."""

from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np
import polars as pl

from ..arrays import Array
from ..errors import OstensiveError
from ..evaluation.judgements import checked_qrels, checked_topics, trec_id
from ..notes import note
from ..text.index import Snapshot
from ..text.inverted import inverted


@dataclass(frozen=True)
class Task:
    collection: Snapshot
    name: str
    query: str
    description: str
    degrees: dict[int, float]
    """For each relevant row of the collection, its grade as a share of the highest grade."""
    _qualities: dict[int, float] = field(default_factory=dict)

    def quality(self, term: int) -> float:
        """From 0 to 1, how well the term alone finds the relevant documents: its F1, with degrees for counts."""
        if term not in self._qualities:
            rows: Array = inverted(self.collection).postings(np.array([term]))[1]
            found = sum(self.degrees[row] for row in rows[np.isin(rows, list(self.degrees))].tolist())
            self._qualities[term] = 2 * found / (len(rows) + sum(self.degrees.values()))
        return self._qualities[term]


def tasks_of(collection: Snapshot, topics: pl.DataFrame, qrels: pl.DataFrame) -> list[Task]:
    """The topics that have a relevant document in the collection."""
    topics, relevant = checked_topics(topics), checked_qrels(qrels).filter(pl.col("grade") > 0)
    doc_ids, key = relevant["doc_id"].to_list(), trec_id(pl.col("topic"))
    rows = collection.rows_of(doc_ids)
    rows = np.where(rows >= 0, rows, collection.rows_of(list(map(unquote, doc_ids))))
    relevant = relevant.select(key, row=rows, degree=pl.col("grade") / pl.max("grade")).filter(rows >= 0)
    degrees: dict[str, dict[int, float]] = {}
    for topic, row, degree in relevant.iter_rows():
        degrees.setdefault(topic, {})[row] = degree
    tasks = [
        Task(collection, name, query, description or "", degrees[topic])
        for name, query, description, topic in topics.with_columns(key=key).iter_rows()
        if topic in degrees
    ]
    name = collection.index.collection
    if not tasks:
        raise OstensiveError(
            f"No topic has a relevant document in the collection {name!r}. Check that the qrels use the topics' ids "
            "and the documents' ids."
        )
    if left_out := topics.height - len(tasks):
        note(f"{left_out:,} topic(s) were left out, because they have no relevant document in {name!r}.")
    return tasks
