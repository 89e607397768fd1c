"""Saving analysed documents, so that the index grows by appending and a restart does not analyse them again."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from ..store import Store
from .analysis import VERSION
from .bags import Bags
from .vocabulary import Vocabulary

_FAMILY, _TABLE = "index", "index_segments"


class Segment(NamedTuple):
    """Consecutive revisions of a collection."""

    doc_ids: list[str | None]
    has_text: Array
    bags: Bags


def save_segment(store: Store, name: str, after: int, segment: Segment, vocabulary: Vocabulary) -> None:
    # Word ids do not outlive the process, so a segment carries its own list of words.
    used = np.zeros(len(vocabulary.words), bool)
    used[segment.bags.words] = True
    local = (np.cumsum(used) - 1).astype(np.int32)
    row = {
        "name": name,
        "start": after,
        "doc_ids": json.dumps(segment.doc_ids),
        "vocabulary": " ".join(vocabulary.words[word] for word in np.flatnonzero(used).tolist()),
        "has_text": segment.has_text.tobytes(),
        "offsets": segment.bags.offsets.astype("<i8").tobytes(),
        "words": local[segment.bags.words].astype("<i4").tobytes(),
        "counts": segment.bags.counts.astype("<u2").tobytes(),
    }
    store.derived.watermark(_FAMILY, VERSION)
    store.derived.write(_FAMILY, {"segments": pl.DataFrame([row])})


def saved_segments(store: Store, name: str, after: int, vocabulary: Vocabulary) -> Iterator[Segment]:
    """The saved segments that follow one another from revision `after`."""
    store.derived.watermark(_FAMILY, VERSION)
    # In one read, because DuckDB unpacks the blobs of every segment to find one.
    rows = store.derived.read(_TABLE, name=name)
    places = {} if rows is None else {start: place for place, start in enumerate(rows["start"])}
    while rows is not None and after in places:
        row = rows.row(places[after], named=True)
        words = vocabulary.ids_of(row["vocabulary"].split())[np.frombuffer(row["words"], "<i4")]
        bags = Bags(np.frombuffer(row["offsets"], "<i8"), words, np.frombuffer(row["counts"], "<u2"))
        segment = Segment(json.loads(row["doc_ids"]), np.frombuffer(row["has_text"], bool), bags)
        after += len(segment.doc_ids)
        yield segment
