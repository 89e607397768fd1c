"""A search for three words that returns ten titles, plain and with relevance feedback, in process and one at a time.

Documents are simulated Zipf text of 60 words, which keeps Xapian's indexing short. With feedback, each engine ranks the
terms of eight relevant documents, adds ten, reweights and searches. Ours reads the judgements from the session's log,
and counts every match, where Xapian estimates. Both have run the same searches once before. Times are means.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from ostensive.app import connect

from .. import workloads
from ..harness import Comparison, timed, xapian

SEARCHES, RELEVANT = 200, 8


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    count, rng = {"small": 10_000, "large": 300_000}[size], np.random.default_rng(4)
    documents = workloads.documents(count, 60).with_columns(title=pl.col("doc_id"))
    documents.select("title", "text").write_csv(scratch / "documents.tsv", include_header=False, separator="\t")
    words = workloads.vocabulary()
    searches = [
        (" ".join(words.gather(workloads.zipf(rng, 3, 20_000))), rng.choice(count, RELEVANT, replace=False).tolist())
        for _ in range(SEARCHES)
    ]
    (scratch / "searches.json").write_text(json.dumps(searches))
    peer = xapian("xapian_search.py", scratch / "documents.tsv", scratch / "searches.json", scratch / "xapian")
    with connect(scratch / "data") as workspace:
        workspace.append(documents)
        workspace.append(
            {"type": "judgement", "session_id": str(number), "timestamp": 0, "doc_id": f"d{row}", "grade": 10}
            for number, (_, rows) in enumerate(searches)
            for row in rows
        )
        for kind, work in (("plain", "Search"), ("feedback", "Search with feedback")):

            def search_all(kind: str = kind) -> None:
                for number, (text, _) in enumerate(searches):
                    workspace.search(text, session=str(number) if kind == "feedback" else None)

            search_all()
            seconds = timed(search_all) / SEARCHES
            yield Comparison(
                f"{work}, {count:,} documents", seconds, "Xapian", peer[kind], 1 if kind == "feedback" else None
            )
