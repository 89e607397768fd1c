"""Simulated studies of unlike shapes, each made by bending the usual workload one way."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from . import workloads

EVENTS, DOCUMENTS = 200_000, 5_000
_SESSION = pl.col("session_id").str.slice(1).cast(pl.Int64)


class Shape(NamedTuple):
    """Session `s0` of the study `default` is in every one."""

    events: pl.DataFrame
    documents: pl.DataFrame


def _usual(events: int = EVENTS, documents: int = DOCUMENTS, words: int = 150) -> Shape:
    together = min(200, events // 100)
    return Shape(workloads.events(events, documents, 11, together=together), workloads.documents(documents, words, 12))


def small() -> Shape:
    """2,000 events over 200 documents."""
    return _usual(2_000, 200)


def short() -> Shape:
    """50,000 sessions of four events."""
    events, documents = _usual()
    part = pl.int_range(pl.len()).over("session_id") // 4
    return Shape(events.with_columns(session_id="s" + (_SESSION * 5 + part).cast(pl.String)), documents)


def long() -> Shape:
    """Ten sessions of 20,000 events, each with 3,000 searches and some 4,000 relevant documents."""
    events, documents = _usual()
    owner = (_SESSION % 10).cast(pl.String)
    in_turn = events.sort(_SESSION, maintain_order=True).with_columns(events["timestamp"])
    return Shape(in_turn.with_columns(session_id="s" + owner, user_id="u" + owner), documents)


def snippets() -> Shape:
    """Each of 80,000 judged documents comes as a snippet of 25 words, as that session saw it."""
    events, documents = _usual(words=25)
    judged = events.filter(type="judgement").select("session_id", "timestamp", "doc_id")
    seen = judged.with_columns(workloads.documents(judged.height, 25, 13).drop("doc_id"))
    return Shape(pl.concat([events, seen], how="diagonal").sort("timestamp", maintain_order=True), documents)


def articles() -> Shape:
    """Documents of 4,000 words."""
    return _usual(words=4_000)


def chinese() -> Shape:
    """Documents, queries and terms in Chinese, without spaces."""
    (events, documents), rng = _usual(), np.random.default_rng(14)
    words = workloads.chinese(rng, DOCUMENTS * 150 + EVENTS * 4)
    texts = workloads.lists(words.head(DOCUMENTS * 150), 150).list.join("")
    typed = workloads.lists(words.tail(EVENTS * 4).str.strip_chars("，。"), 4)
    written = {"text": typed.list.head(3).list.join(""), "term": typed.list.last(), "terms": typed}
    events = events.with_columns(
        pl.when(pl.col(name).is_not_null()).then(cells).alias(name) for name, cells in written.items()
    )
    return Shape(events, documents.with_columns(text=texts))


def studies() -> Shape:
    """A thousand studies of ten sessions, each with its own collection of 20 documents."""
    events, documents = workloads.events(EVENTS, 20, 11), workloads.documents(20_000, 150, 12)
    names, row = pl.Series(["default", *(f"study{number}" for number in range(1, 1_000))]), np.arange(20_000)
    events = events.with_columns(study=pl.lit(names).gather(_SESSION // 10))
    doc_ids = "d" + pl.Series(row % 20).cast(pl.String)
    return Shape(events, documents.with_columns(collection=names.gather(row // 20), doc_id=doc_ids))


SHAPES: dict[str, Callable[[], Shape]] = {
    shape.__name__: shape for shape in (small, short, long, snippets, articles, chinese, studies)
}
