"""The latest small commits, kept in memory, so that a live session's new events need no query."""

from bisect import bisect_right

import numpy as np
import polars as pl

from ..arrays import Array

KEPT_COMMITS = 256
LARGEST_COMMIT_BYTES = 500_000


class Tail:
    def __init__(self) -> None:
        # (first position, rows) of consecutive commits. The list is replaced and never changed, for readers' sake.
        self._commits: list[tuple[int, pl.DataFrame]] = []

    def add(self, events: pl.DataFrame) -> None:
        if events.estimated_size() > LARGEST_COMMIT_BYTES:
            self._commits = []
            return
        self._commits = [*self._commits[1 - KEPT_COMMITS :], (events["position"][0], events)]

    def rows(self, ranges: Array, stream: int, after: int) -> list[pl.DataFrame] | None:
        """The stream's rows beyond `after`, given its extents. None if some of them may be older than the tail."""
        commits, found = self._commits, []
        for first, last in sorted(ranges[ranges[:, 1] > after].tolist()):
            first, after = max(first, after + 1), max(last, after)
            place = bisect_right(commits, first, key=lambda commit: commit[0]) - 1
            if place < 0:
                return None
            for start, events in commits[place:]:
                if start > last:
                    break
                positions = events["position"].to_numpy()
                chosen = (events["stream"].to_numpy() == stream) & (positions >= first) & (positions <= last)
                found.append(events if chosen.all() else events[np.flatnonzero(chosen)])
        return found
