"""The table of events, with the directory that finds a stream's rows in it."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..arrays import Array, distinct
from ..keys import keys_of
from .database import among, literal, quoted
from .extents import ROW_GROUP, Extents, within
from .recent_ids import RecentIds
from .tail import Tail

if TYPE_CHECKING:
    from .store import Store

_FAMILY, _SIGNATURE = "directory", "1"
_SCAN = 4_000_000


class Events:
    """The directory is saved every so often; the short tail of the log after that is read again on opening."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self._extents = Extents()
        self._tail = Tail()
        self._recent_ids = RecentIds(store.last_position)
        self._links: dict[str, tuple[Extents, int]] = {}
        self._linking = threading.Lock()
        self.studies: dict[str, bool] = {}
        """Every study, and whether any of its events has a client in place of a session."""
        self._saved = store.derived.watermark(_FAMILY, _SIGNATURE)
        extents, studies = (store.derived.read(f"{_FAMILY}_{name}") for name in ("extents", "studies"))
        if extents is not None and studies is not None:
            self._extents.restore(extents["stream"].to_numpy(), extents.select("first", "last").to_numpy(order="c"))
            self._note_studies(studies)
        for first in range(self._saved + 1, store.last_position + 1, _SCAN):
            last = min(first + _SCAN - 1, store.last_position)
            tail = store.log.frame(f"""
                SELECT position, stream, study, CASE WHEN session_id IS NOT NULL THEN '' END AS session_id
                FROM events WHERE position BETWEEN {first} AND {last}
            """)
            self._index(tail)
            self.save(last)

    def insert(self, events: pl.DataFrame) -> None:
        self._store.staging.insert(events)

    def committed(self, events: pl.DataFrame) -> None:
        """Make rows that have just been committed findable."""
        self._store.staging.committed(events)
        self._tail.add(events)
        self._recent_ids.add(events["stream"].to_numpy(), events["id_low"].to_numpy(), events["position"][-1])
        self._index(events)

    def _index(self, events: pl.DataFrame) -> None:
        if not events.height:
            return
        self._extents.add(events["stream"].to_numpy(), events["position"].to_numpy())
        names = events["study"]
        found = {name: self.studies.get(name, False) for name in distinct(names)}
        if "session_id" not in events.columns:
            found = dict.fromkeys(found, True)
        elif events["session_id"].has_nulls():
            found |= dict.fromkeys(distinct(names.filter(events["session_id"].is_null())), True)
        if not found.items() <= self.studies.items():
            self.studies = self.studies | found

    def save(self, position: int) -> None:
        """Save the directory, complete up to `position`, if enough has been added since the last time."""
        if position - self._saved >= ROW_GROUP:
            keys, rows = self._extents.settle()
            tables = {
                "extents": pl.DataFrame({"stream": keys, "first": rows[:, 0], "last": rows[:, 1]}),
                "studies": pl.DataFrame(
                    list(self.studies.items()), {"study": pl.String, "sessionless": pl.Boolean}, orient="row"
                ),
            }
            self._store.derived.write(_FAMILY, tables, watermark=position)
            self._saved = position

    def _note_studies(self, studies: pl.DataFrame) -> None:
        self.studies = dict(studies.group_by("study").agg(pl.col("sessionless").any()).iter_rows())

    def has(self, streams: Array) -> Array:
        return self._extents.has(streams)

    def last_position_of(self, streams: Array) -> int:
        """The position of the newest event in any of these streams, or 0."""
        return int(self._extents.find(streams).max(initial=0))

    def with_ids(self, streams: Array, id_lows: Array) -> pl.DataFrame | None:
        """Whole rows that may be the events with these streams and ids; None if there are none."""
        keys = np.array(distinct(pl.Series(streams)), np.uint64)
        ranges = self._extents.find(keys)
        if not len(ranges) or not len(ranges := self._recent_ids.narrowed(ranges, streams, id_lows)):
            return None
        known = pl.Series(streams).is_in(pl.Series(keys[self._extents.has(keys)]).implode())
        condition, frames = among("id_low", id_lows[known.to_numpy()])
        found = self._read(["position"], ranges, condition, frames)
        if not found.height:
            return None
        positions = found["position"].to_numpy()
        return self._read(None, np.column_stack((positions, positions)), *among("position", positions))

    def of_streams(self, streams: Array, columns: Sequence[str] | None) -> pl.DataFrame:
        """The events of these streams, in no particular order. The column `result_count` is the length of `results`."""
        return self._read(columns, self._extents.find(streams), *among("stream", streams))

    def continued(self, events: pl.DataFrame, stream: int) -> pl.DataFrame:
        """A stream's events as they were read earlier, and after them those that have been stored since."""
        streams, after = np.array([stream], np.uint64), int(events["position"].to_numpy().max())
        ranges = self._extents.find(streams)
        parts = self._tail.rows(ranges, stream, after)
        if parts is None:
            condition = f"{among('stream', streams)[0]} AND position > {after}"
            parts = [self._read(events.columns, ranges[ranges[:, 1] > after], condition, {})]
        wanted = set(events.columns)
        for place, rows in enumerate(parts):
            kept = [cells for cells in rows.get_columns() if cells.name in wanted]
            if "results" in rows.columns and "result_count" not in rows.columns:
                kept.append(rows["results"].list.len().cast(pl.Int64).alias("result_count"))
            parts[place] = pl.DataFrame(kept)
        return pl.concat([events, *parts], how="diagonal").rechunk()

    def linked(self, study: str, field: str, names: pl.Series, columns: Sequence[str] | None) -> pl.DataFrame:
        """The study's events whose `client_id` or `query_id` is one of `names`."""
        names = names.drop_nulls().unique()
        ranges = self._links_of(study).find(keys_of(study, field, names))
        condition = f"study = {literal(study)} AND {field} IN (SELECT name FROM names)"
        return self._read(columns, ranges, condition, {"names": names.to_frame("name")})

    def _links_of(self, study: str) -> Extents:
        # Only studies with sessionless events need this second directory, so it is built when first asked for.
        with self._linking:
            links, seen = self._links.get(study) or (Extents(), 0)
            head = self._store.last_position
            for first in range(seen + 1, head + 1, _SCAN):
                last = min(first + _SCAN - 1, head)
                rows = self._store.log.frame(f"""
                    SELECT position, client_id, query_id FROM events
                    WHERE position BETWEEN {first} AND {last} AND study = {literal(study)}
                """)
                for field in ("client_id", "query_id"):
                    named = rows.drop_nulls(field)
                    links.add(keys_of(study, field, named[field]), named["position"].to_numpy())
                if last // ROW_GROUP > (first - 1) // ROW_GROUP:
                    links.settle()
            self._links[study] = (links, head)
            return links

    def _read(
        self, columns: Sequence[str] | None, ranges: Array, condition: str, frames: dict[str, pl.DataFrame]
    ) -> pl.DataFrame:
        selected = ", ".join(
            "len(results) AS result_count" if name == "result_count" else quoted([name]) for name in columns or ()
        )
        sql = f"SELECT {selected or '*'} FROM events WHERE {within(ranges)} AND {condition}"
        return self._store.staging.whole(int(ranges.max(initial=0))).frame(sql, **frames)

    def streams(self, study: str | None, after: int, until: int) -> pl.DataFrame:
        """`study`, `stream` and number of `events` for each stream with events in that range, oldest first."""
        in_study = "true" if study is None else f"study = {literal(study)}"
        return self._store.log.frame(f"""
            SELECT any_value(study) AS study, stream, count(*) AS events FROM events
            WHERE position > {after} AND position <= {until} AND {in_study} GROUP BY stream ORDER BY min(position)
        """)

    def some_session_ids(self, study: str | None, limit: int) -> list[str]:
        in_study = "true" if study is None else f"study = {literal(study)}"
        sql = f"SELECT DISTINCT session_id FROM events WHERE {in_study} AND session_id IS NOT NULL LIMIT {limit}"
        return sorted(name for (name,) in self._store.log.run(sql))
