"""Saving analysed documents, so that the index grows by appending and a restart does not analyse them again.

Each segment is a file. In a DuckDB table, reading one would unpack them all, which a large collection cannot afford.
"""

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from ..arrays import Array
from ..store import Store
from .analysis import VERSION
from .bags import Bags
from .vocabulary import Vocabulary


class Segment(NamedTuple):
    """Consecutive revisions of a collection."""

    doc_ids: list[str | None]
    has_text: Array
    bags: Bags


def _path(store: Store, name: str, after: int) -> Path:
    return store.derived.folder / f"{sha256(f'{VERSION} {name}'.encode()).hexdigest()[:32]}-{after}.npz"


def save_segment(store: Store, name: str, after: int, segment: Segment, vocabulary: Vocabulary) -> None:
    # Word ids do not outlive the process, so a segment carries its own list of words.
    used = np.zeros(len(vocabulary.words), bool)
    used[segment.bags.words] = True
    local = (np.cumsum(used) - 1).astype(np.int32)
    words = vocabulary.spelled(np.flatnonzero(used)).str.join(" ").item()
    store.derived.folder.mkdir(exist_ok=True)
    np.savez(
        _path(store, name, after),
        names=np.frombuffer(json.dumps([segment.doc_ids, words]).encode(), np.uint8),
        has_text=segment.has_text,
        offsets=segment.bags.offsets,
        words=local[segment.bags.words],
        counts=segment.bags.counts,
    )


def saved_segments(store: Store, name: str, after: int, vocabulary: Vocabulary) -> Iterator[Segment]:
    """The saved segments that follow one another from revision `after`, up to one that is missing or cut short."""
    while True:
        try:
            with _path(store, name, after).open("rb") as file, np.load(file) as archive:
                saved = dict(archive)
            doc_ids, words = json.loads(saved["names"].tobytes())
            has_text, offsets, local, counts = (saved[part] for part in ("has_text", "offsets", "words", "counts"))
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return
        after += len(doc_ids)
        yield Segment(
            doc_ids, has_text, Bags(offsets, vocabulary.ids_of(words.split(" ") if words else [])[local], counts)
        )
