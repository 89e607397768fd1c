"""What a ranking may know besides its own session: the collection, and the study's other sessions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..replay.replay import Replay
from ..store import Store
from ..text.index import Snapshot, collection_at

if TYPE_CHECKING:
    from .memory import Precedents


@dataclass(frozen=True)
class Known:
    """By default, all that the store holds now."""

    store: Store
    revision: int | None = None
    arrived_by: int | None = None
    collection: Snapshot | None = None
    """Stands in for every session's own."""

    def collections(self, replay: Replay) -> Iterator[tuple[Array, Snapshot]]:
        """The replay's sessions, grouped by the collection that they are ranked against."""
        if self.collection is not None:
            yield np.arange(len(replay)), self.collection
            return
        for name, sessions in replay.collections:
            yield sessions, collection_at(self.store, name, self.revision)

    def precedents(self, replay: Replay, sessions: Array, collection: Snapshot) -> "Precedents":
        from .memory import memory_of

        memory = memory_of(self.store, replay.names["study"][int(sessions[0])], collection.index, self.arrived_by)
        return memory.precedents(self.store, replay, sessions, collection)
