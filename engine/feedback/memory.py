"""A study's reformulations, kept in memory and brought up to date by replaying only the sessions that changed."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, Growing, SortedRuns, offsets_of, spans
from ..keys import keys_of
from ..replay.clients import assign_sessions, client_of
from ..replay.loading import each_replay
from ..replay.records import Records
from ..replay.replay import COLUMNS, Replay
from ..store import Store
from ..text.index import Index, Snapshot
from .neighbours import CLIENT, DIGEST, END, LATEST_PER_TERM, MOMENT, SPLIT, START, STREAM, WIDTH, added_by_neighbours
from .reformulations import moments_in, reformulations_in, spans_of

MAX_TERMS = 32
"""Of a long session or a pasted text, only so many terms are compared or remembered."""
RECENT_ROWS = 4096
_PEOPLE = ("user_id", "client_id")


class Precedents(NamedTuple):
    """What earlier sessions added to similar queries. Session `i` has entries `offsets[i]` to `offsets[i + 1]`."""

    offsets: Array
    words: Array
    similarity: Array
    """Summed over the sessions that added the word."""
    sessions: Array
    totals: Array
    """For each session, the summed similarity of all the sessions that are like it."""
    digests: Array
    """For each session, a digest of the reformulations used."""
    arrived_by: int
    """The latest arrival in the study."""


class _Learnt(NamedTuple):
    replaced: Array
    """The keys of the sessions, and of the clients, whose earlier rows no longer hold."""
    table: Array
    words: Array
    arrived_by: int


class Memory:
    """Of the sessions that searched one collection. With `arrived_by`, it is as the log stood then."""

    def __init__(self, study: str, index: Index, arrived_by: int | None = None) -> None:
        self._study, self._index, self._until = study, index, arrived_by
        self._position = self._arrived_by = 0
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self._cells, self._words, self._alive = Growing(np.int64), Growing(np.int32), Growing(np.bool_)
        self._rows_by_key = SortedRuns(1)
        self._old = self._recent = np.empty((3, 0), np.int64)
        self._settled = 0

    @property
    def _table(self) -> Array:
        return self._cells.values.reshape(-1, WIDTH)

    def precedents(self, store: Store, replay: Replay, sessions: Array, collection: Snapshot) -> Precedents:
        found, vocabulary = reformulations_in(replay), self._index.vocabulary
        ends = found.word_offsets[sessions + 1]
        sizes = np.minimum(ends - found.word_offsets[sessions], MAX_TERMS)
        words = self._word_ids(replay, found.words[spans(ends - sizes, sizes)])
        started, now = (moments[sessions] for moments in spans_of(replay))
        with self._lock:
            self._refresh(store)
            # All else only grows or is replaced, so the search itself can run outside the lock.
            held, arrived_by = (self._table, self._alive.values.copy(), self._words.values), self._arrived_by
            postings = self._old, self._recent
        term_of, statistics = vocabulary.term_of.values, collection.statistics
        steps = 10 * len(words) * min(len(held[1]), LATEST_PER_TERM)
        offsets, added, *rest = added_by_neighbours.sized(steps)(
            offsets_of(sizes), term_of[words], started, now, *held, *postings, term_of, statistics.containing,
            statistics.documents, len(vocabulary.terms),
        )  # fmt: skip
        return Precedents(offsets, added.astype(np.int32), *rest, arrived_by=arrived_by)

    def _word_ids(self, replay: Replay, words: Array) -> Array:
        used, places = np.unique(words, return_inverse=True)
        spelled = replay.query_terms.words
        return self._index.vocabulary.ids_of([spelled[word] for word in used.tolist()])[places]

    def _refresh(self, store: Store) -> None:
        head, newest = store.last_position, store.last_arrival
        if head == self._position or (self._until is not None and self._position):
            return
        for learnt in self._changes(store, head, newest if self._until is None else self._until):
            self._alive.values[self._rows_by_key.find(learnt.replaced.view(np.int64))[:, 0]] = False
            self._add(learnt.table, learnt.words)
            self._arrived_by = max(self._arrived_by, learnt.arrived_by)
        if len(self._alive) - self._settled <= RECENT_ROWS:
            self._recent = self._postings(self._settled)
        else:
            self._settle()
        self._position = head

    def _changes(self, store: Store, head: int, until: int) -> Iterator[_Learnt]:
        streams, language = store.events.streams(self._study, self._position, head), self._index.vocabulary.analyzer

        def replayed(events: pl.DataFrame) -> Replay:
            return Replay.of(Records(events), lambda _: language.language)

        def learnt(replay: Replay) -> _Learnt:
            arrived = replay.events.numbers("log_arrival") <= until
            replay.language_of = lambda _: language.language
            return self._learnt(replay if arrived.all() else replayed(replay.events.frame(arrived)))

        if self._until is not None and store.events.studies[self._study]:
            # Later events can have merged derived sessions, so these are derived again from what had arrived.
            events = store.events.of_streams(streams["stream"].to_numpy(), [*COLUMNS, *_PEOPLE, "log_writer"])
            events = assign_sessions(events.filter(pl.col("log_arrival") <= until))
            yield self._learnt(
                replayed(events.with_columns(stream=keys_of(self._study, "session_id", events["session_id"])))
            )
            return
        cleared: set[int] = set()
        for done, clients in each_replay(store, streams, learnt, _PEOPLE, "Reading earlier sessions"):
            fresh = np.array([key for key in clients.tolist() if key not in cleared], np.uint64)
            cleared.update(fresh.tolist())
            yield done._replace(replaced=np.append(done.replaced, fresh))

    def _learnt(self, replay: Replay) -> _Learnt:
        found, names = reformulations_in(replay), replay.names
        ours = (names["collection"] == self._index.collection).to_numpy()[found.session]
        session, row, start, split, end = (
            values[ours] for values in (found.session, found.last_row, found.start, found.split, found.end)
        )
        start, end = np.maximum(start, split - MAX_TERMS), np.minimum(end, split + MAX_TERMS)
        offsets, streams = offsets_of(end - start), names["stream"].to_numpy()
        clients = client_of(names["session_id"])
        # Sessions that name nobody may all be one person's, so together they count as one.
        people = replay.first("user_id").fill_null(replay.first("client_id")).fill_null("")
        keys = (
            streams,
            np.where(clients.is_null().to_numpy(), 0, keys_of(self._study, "client_id", clients.fill_null(""))),
            keys_of(self._study, "user_id", people),
        )
        stream, client, person = (key.view(np.int64)[session] for key in keys)
        digest = replay.events.numbers("id_low", 0, row).view(np.int64) ^ stream
        columns = (
            stream, client, person, spans_of(replay)[0][session], moments_in(replay)[row], digest, offsets[:-1],
            offsets[:-1] + split - start, offsets[1:],
        )  # fmt: skip
        words = self._word_ids(replay, found.words[spans(start, end - start)])
        return _Learnt(
            streams, np.column_stack(columns), words, int(replay.events.numbers("log_arrival").max(initial=0))
        )

    def _add(self, table: Array, words: Array) -> None:
        rows = np.arange(len(self._alive), len(self._alive) + len(table))[:, None]
        table[:, START:] += len(self._words)
        self._cells.extend(table.ravel())
        self._words.extend(words)
        self._alive.extend(np.ones(len(table), bool))
        derived = table[:, CLIENT] != 0
        self._rows_by_key.add(np.append(table[:, STREAM], table[derived, CLIENT]), np.vstack((rows, rows[derived])))

    def _settle(self) -> None:
        """Drop the rows that were replaced, and sort all the others together."""
        table = self._table[self._alive.values]
        lengths = table[:, END] - table[:, START]
        words = self._words.values[spans(table[:, START], lengths)]
        table[:, START:] += (offsets_of(lengths)[:-1] - table[:, START])[:, None]
        self._clear()
        self._add(table, words)
        self._old, self._settled = self._postings(0), len(table)

    def _postings(self, first: int) -> Array:
        table, rows = self._table, first + np.flatnonzero(self._alive.values[first:])
        sizes = table[rows, SPLIT] - table[rows, START]
        terms = self._index.vocabulary.term_of.values[self._words.values[spans(table[rows, START], sizes)]]
        rows = rows.repeat(sizes)
        postings = pl.DataFrame(
            {"term": terms, "moment": table[rows, MOMENT], "digest": table[rows, DIGEST], "row": rows}
        )
        ordered = postings.sort("term", "moment", "digest")
        return np.array([ordered[name].to_numpy() for name in ("term", "moment", "row")], np.int64)


def memory_of(store: Store, study: str, index: Index, arrived_by: int | None) -> Memory:
    if arrived_by is None:
        return store.kept(("reformulations", study, index), lambda: Memory(study, index))
    # Reproducing an old ranking reads the study again, so the latest such reading is kept for the next request.
    held: dict[str, tuple[object, Memory]] = store.kept("past reformulations", dict)
    key, memory = held.get("latest", (None, None))
    if memory is None or key != (study, index, arrived_by):
        memory = Memory(study, index, arrived_by)
        held["latest"] = ((study, index, arrived_by), memory)
    return memory
