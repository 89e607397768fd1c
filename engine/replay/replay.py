"""The state of one session or of many, as arrays over their ordered records."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ..arrays import Array, factorize, offsets_of, spans
from ..lazy import lazy
from .codes import ENDED, SNIPPET, STARTED, TYPES
from .marks import Marks, find_marks
from .ordering import in_order
from .query_terms import QueryTerms, follow_terms
from .records import Records
from .searches import Searches, find_searches

COLUMNS = (
    "position", "stream", "study", "session_id", "type", "timestamp", "seq", "log_arrival", "id_low", "log_clock",
    "collection", "query_id", "text", "title", "provisional", "result_count", "doc_id", "dwell_ms", "grade",
    "min_grade", "max_grade", "term", "terms", "source", "hidden",
)  # fmt: skip
"""The columns that replay itself reads."""

Part = TypeVar("Part")


class Replay:
    """Session `i` is rows `offsets[i]` to `offsets[i + 1]` of `events`. Each part is computed when first asked for."""

    def __init__(self, events: Records, offsets: Array, names: pl.DataFrame, language_of: Callable[[str], str]) -> None:
        self.events = events
        self.offsets = offsets
        self.names = names
        """For each session: `stream`, `study`, `session_id` and `collection`."""
        self.language_of = language_of
        self._parts: dict[Any, Any] = {}

    @classmethod
    def of(cls, events: Records, language_of: Callable[[str], str]) -> "Replay":
        """Replay whole sessions, given their records in any order. `language_of` takes a collection's name."""
        records, offsets = in_order(events)
        names = records.frame(offsets[:-1], "stream", "study", "session_id")
        replay, collection = cls(records, offsets, names, language_of), names["study"]
        if not records.is_empty("collection"):
            boundaries = (replay.kinds == STARTED) | (replay.kinds == ENDED)
            collection = replay.first("collection", boundaries).fill_null(collection)
        replay.names = names.hstack([collection.alias("collection")])
        return replay

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def kept(self, name: Any, compute: Callable[[], Part]) -> Part:
        """Compute something from this replay only once."""
        if name not in self._parts:
            self._parts[name] = compute()
        return self._parts[name]

    def prefixes(self, sessions: Array, records: Array) -> "Replay":
        """Replay the first `records[i]` records of `sessions[i]`, each as a session of its own."""
        rows = spans(self.offsets[sessions], records)
        return Replay(self.events.taken(rows), offsets_of(records), self.names[sessions], self.language_of)

    def records_through(self, session: int, events: int) -> int:
        """How many of a session's records make up its first so many events. Snippets go with the event before them."""
        first, last = self.offsets[session : session + 2]
        return int(np.append(np.flatnonzero(self.kinds[first:last] != SNIPPET), last - first)[events])

    def count(self, chosen: Array) -> Array:
        """For each session, how many of its rows are chosen by a mask."""
        return np.diff(np.searchsorted(np.flatnonzero(chosen), self.offsets))

    def first(self, column: str, chosen: Array | bool = True) -> pl.Series:
        """For each session, the first value that its (chosen) rows give."""
        if self.events.is_empty(column):
            return self.events.source[column].clear(len(self))
        rows = np.append(np.flatnonzero(self.events.given(column) & chosen), self.events.height)
        firsts = rows[np.searchsorted(rows, self.offsets[:-1])]
        return self.events.at(np.where(firsts < self.offsets[1:], firsts, -1), column)

    @lazy
    def kinds(self) -> Array:
        """For each row, its code from `codes`."""
        return self.events.choices("type", TYPES)

    @lazy
    def sessions(self) -> Array:
        """For each row, the index of its session."""
        return np.arange(len(self)).repeat(self.offsets[1:] - self.offsets[:-1])

    @lazy
    def languages(self) -> list[str]:
        languages = {name: self.language_of(name) for name, _ in self.collections}
        if len(set(languages.values())) == 1:
            return [languages.popitem()[1]] * len(self)
        return [languages[name] for name in self.names["collection"].to_list()]

    @lazy
    def collections(self) -> list[tuple[str, Array]]:
        """Each collection that was searched, with its sessions."""
        codes, names = factorize(self.names["collection"])
        if len(names) == 1:
            return [(names[0], np.arange(len(self)))]
        groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return list(zip(names.to_list() or [""], groups, strict=True))

    @lazy
    def searches(self) -> Searches:
        return find_searches(self.events, self.kinds, self.sessions)

    @lazy
    def search_numbers(self) -> Array:
        """For each row, how many searches its session has run once it has happened."""
        so_far = np.cumsum(np.bincount(self.searches.rows, minlength=len(self.kinds)))
        return so_far - np.append(0, so_far)[self.offsets[:-1]][self.sessions]

    @lazy
    def query_terms(self) -> QueryTerms:
        return follow_terms(self.events, self.kinds, self.offsets, self.searches.rows, self.languages)

    @lazy
    def marks(self) -> Marks:
        return find_marks(self.events, self.kinds, self.sessions)

    def degrees(self, rows: Array) -> Array:
        """The degrees of the judgements in these rows."""
        grade, low, high = (self.events.numbers(name, np.nan, rows) for name in ("grade", "min_grade", "max_grade"))
        return (grade - low) / (high - low)

    def at_end(self, values: Array, empty: int) -> Array:
        """For each session, the value at its last row."""
        return np.where(np.diff(self.offsets) > 0, np.append(empty, values)[self.offsets[1:]], empty)
