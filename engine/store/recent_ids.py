"""The ids of the latest events, kept in memory, so that a live session's next event is known to be new at once."""

from ..arrays import Array, SortedRuns

GENERATION = 1_000_000
LARGEST_COMMIT = 60_000
"""A commit beyond this is an import's, which would pay for sorting its ids and gain little."""


class RecentIds:
    def __init__(self, position: int) -> None:
        self._restart(position)

    def _restart(self, position: int) -> None:
        self._complete_after = self._newer_after = position
        self._older, self._newer = SortedRuns(), SortedRuns()

    def add(self, streams: Array, id_lows: Array, last_position: int) -> None:
        if len(streams) > LARGEST_COMMIT:
            self._restart(last_position)
            return
        self._newer.add(streams ^ id_lows)
        if last_position - self._newer_after >= GENERATION:
            self._complete_after, self._newer_after = self._newer_after, last_position
            self._older, self._newer = self._newer, SortedRuns()

    def narrowed(self, ranges: Array, streams: Array, id_lows: Array) -> Array:
        """Those of the ranges of positions that may hold one of these ids."""
        keys = streams ^ id_lows
        if self._newer.has_any(keys) or self._older.has_any(keys):
            return ranges
        return ranges[ranges[:, 0] <= self._complete_after]
