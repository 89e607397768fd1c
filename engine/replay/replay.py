"""The state of one session or of many, as arrays over their ordered records."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ..arrays import Array, offsets_of, spans
from .codes import ENDED, SNIPPET, STARTED, TYPES
from .marks import Marks, find_marks
from .query_terms import QueryTerms, follow_terms
from .searches import Searches, find_searches

COLUMNS = (
    "position", "stream", "study", "session_id", "type", "timestamp", "seq", "log_arrival", "id_low", "log_clock",
    "collection", "query_id", "text", "title", "provisional", "result_count", "doc_id", "dwell_ms", "grade",
    "min_grade", "max_grade", "term", "terms", "source", "hidden",
)  # fmt: skip
"""The columns that replay itself reads."""

_TYPES = pl.Enum(TYPES)
Part = TypeVar("Part")


def _part(compute: Callable[["Replay"], Part]) -> Part:
    # Not `cached_property`, which before Python 3.12 holds one lock for all instances and so serialises threads.
    @wraps(compute)
    def get(self: "Replay") -> Part:
        return self.kept(compute.__name__, lambda: compute(self))

    return property(get)  # pyright: ignore[reportReturnType]


class Replay:
    """Session `i` is rows `offsets[i]` to `offsets[i + 1]` of `events`. Each part is computed when first asked for."""

    def __init__(
        self, events: pl.DataFrame, offsets: Array, names: pl.DataFrame, language_of: Callable[[str], str]
    ) -> None:
        self.events = events
        self.offsets = offsets
        self.names = names
        """For each session: `stream`, `study`, `session_id` and `collection`."""
        self.language_of = language_of
        self._parts: dict[Any, Any] = {}

    @classmethod
    def of(cls, events: pl.DataFrame, language_of: Callable[[str], str]) -> "Replay":
        """Replay whole sessions, given their records in any order. `language_of` takes a collection's name."""
        events = _in_order(events.with_columns(pl.col("type").cast(_TYPES)))
        streams = events["stream"].to_numpy()
        offsets = np.flatnonzero(np.concatenate(([True], streams[1:] != streams[:-1], [True])))
        offsets = offsets[: 1 if not events.height else None]
        replay = cls(events, offsets, events["stream", "study", "session_id"][offsets[:-1]], language_of)
        boundaries = (replay.kinds == STARTED) | (replay.kinds == ENDED)
        collection = replay.first("collection", boundaries).fill_null(replay.names["study"])
        replay.names = replay.names.with_columns(collection)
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
        return Replay(self.events[rows], offsets_of(records), self.names[sessions], self.language_of)

    def records_through(self, session: int, events: int) -> int:
        """How many of a session's records make up its first so many events. Snippets go with the event before them."""
        first, last = self.offsets[session : session + 2]
        return int(np.append(np.flatnonzero(self.kinds[first:last] != SNIPPET), last - first)[events])

    def count(self, chosen: Array) -> Array:
        """For each session, how many of its rows are chosen by a mask."""
        return np.diff(np.searchsorted(np.flatnonzero(chosen), self.offsets))

    def first(self, column: str, chosen: Array | bool = True) -> pl.Series:
        """For each session, the first value that its (chosen) rows give."""
        values = self.events[column]
        if values.null_count() == len(values):
            return values.clear(len(self))
        rows = np.append(np.flatnonzero(values.is_not_null().to_numpy() & chosen), len(values))
        firsts = rows[np.searchsorted(rows, self.offsets[:-1])]
        return gather(values, np.where(firsts < self.offsets[1:], firsts, -1))

    @_part
    def kinds(self) -> Array:
        """For each row, its code from `codes`."""
        return self.events["type"].to_physical().to_numpy().astype(np.int8)

    @_part
    def sessions(self) -> Array:
        """For each row, the index of its session."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @_part
    def languages(self) -> list[str]:
        collections = self.names["collection"].to_list()
        languages = {name: self.language_of(name) for name in set(collections)}
        return [languages[name] for name in collections]

    @_part
    def searches(self) -> Searches:
        return find_searches(self.events, self.kinds, self.sessions)

    @_part
    def search_numbers(self) -> Array:
        """For each row, how many searches its session has run once it has happened."""
        so_far = np.cumsum(np.bincount(self.searches.rows, minlength=len(self.kinds)))
        return so_far - np.append(0, so_far)[self.offsets[:-1]][self.sessions]

    @_part
    def query_terms(self) -> QueryTerms:
        return follow_terms(self.events, self.kinds, self.offsets, self.searches.rows, self.languages)

    @_part
    def marks(self) -> Marks:
        return find_marks(self.events, self.kinds, self.sessions)

    @_part
    def degrees(self) -> Array:
        """For each row that is a judgement, its degree; otherwise NaN."""
        grade, lowest, highest = (self.events[name].to_numpy() for name in ("grade", "min_grade", "max_grade"))
        return (grade - lowest) / (highest - lowest)

    def at_end(self, values: Array, empty: int) -> Array:
        """For each session, the value at its last row."""
        return np.where(np.diff(self.offsets) > 0, np.append(empty, values)[self.offsets[1:]], empty)


def gather(values: pl.Series, rows: Array) -> pl.Series:
    """The values at these rows, with null for -1."""
    return values.gather(pl.Series(rows).cast(pl.UInt32, strict=False))


def _in_order(events: pl.DataFrame) -> pl.DataFrame:
    """Each session's records together, by timestamp, then `seq`, then arrival. Undated snippets come first."""
    last = np.iinfo(np.int64).max
    keys = [
        events["timestamp"].to_physical().fill_null(-last).to_numpy(),
        events["seq"].fill_null(last).to_numpy(),
        events["log_arrival"].to_numpy(),
    ]
    streams = events["stream"].to_numpy()
    # The log is nearly in order already, so group the sessions first and sort by time only those that need it.
    starts = np.flatnonzero(np.concatenate(([True], streams[1:] != streams[:-1])))[: len(streams)]
    grouped = pl.Series(streams[starts]).n_unique() == len(starts)
    order = np.arange(len(streams))
    if not grouped:
        rows_by_stream = events.select("stream").with_row_index().group_by("stream", maintain_order=True).agg("index")
        order = rows_by_stream["index"].explode(empty_as_null=False).to_numpy(writable=True)
        streams, keys = streams[order], [key[order] for key in keys]
    same = streams[1:] == streams[:-1]
    undecided, backwards = same.copy(), np.zeros(len(same), bool)
    for key in keys:
        backwards |= undecided & (key[1:] < key[:-1])
        undecided &= key[1:] == key[:-1]
    if backwards.any():
        sessions = np.cumsum(np.append(True, ~same))
        rows = np.flatnonzero(np.isin(sessions, sessions[1:][backwards]))
        order[rows] = order[rows[np.lexsort([key[rows] for key in reversed([sessions, *keys])])]]
    elif grouped:
        return events
    filled = [cells.name for cells in events if cells.null_count() < len(cells)]
    return events.with_columns(events[filled][order])
