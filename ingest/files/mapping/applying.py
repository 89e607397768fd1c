"""A mapping at work on the files of one import."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from functools import cache

import numpy as np
import polars as pl

from ....engine.arrays import Array
from ....engine.errors import OstensiveError
from ....engine.intake.batch import Batch, Records
from ....engine.notes import listening, note
from ..reading.rows import Rows
from ..reading.sources import Source, UnknownLayout
from ..reading.spellings import Spellings
from . import sequence
from .assembly import Yield, attributes_of, batches
from .cells import named_cells, repeated
from .language import Event, Mapping, Value
from .times import TIME, has_year
from .values import SESSION_FIELDS, Column, Values, gathered

_DAY = 86_400_000_000


class Mapped:
    def __init__(self, mapping: Mapping, zone: tzinfo) -> None:
        self._mapping, self._zone = mapping, zone
        self._positions: dict[tuple[int, int | None], sequence.Positions] = defaultdict(sequence.Positions)
        self._cuts: sequence.Cuts | None = None
        self._filled: dict[str, bool] = {}
        self._has_language = False

    def find_sessions(self, sources: Iterable[Source]) -> None:
        """A first pass, where sessions are cut by time: one user's events may be spread over several files."""
        if not self._mapping.sessions:
            return
        moments = [pl.DataFrame(schema={"user": pl.String, "time": TIME})]
        for source in sources:
            # The second pass says what there is to say about a file.
            with suppress(OstensiveError), listening(lambda _: None):
                events = self._events(source)
                for values, _ in self._parts(source, events):
                    moments += self._moments(values, events)
        self._cuts = sequence.Cuts(moments, self._mapping.sessions.gap_minutes)

    def _moments(self, values: Values, events: list[Event]) -> Iterator[pl.DataFrame]:
        """When each user was active, which even a row that gives no record shows."""
        needed, shared = {"user_id", "timestamp"}, self._mapping.fields
        uses = [(shared, np.ones(values.height, bool))]
        for event, chosen in zip(events, _chosen(values, events), strict=True):
            uses += [(shared | event.fields, chosen)] if needed & event.fields.keys() else []
        for fields, rows in uses:
            # Where every event has a time of its own, the file need not have the shared column.
            if all(field in fields and {*fields[field].names} <= {*values.rows.frame.columns} for field in needed):
                user, time = (_field(values, fields, name).values for name in ("user_id", "timestamp"))
                yield pl.DataFrame({"user": user, "time": time}).filter(rows)

    def read(self, source: Source) -> Iterator[Batch]:
        events = self._events(source)
        for values, used in self._parts(source, events):
            if self._mapping.language and not self._has_language:
                self._has_language = True
                yield Records([{"type": "collection", "language": self._mapping.language}], source.name)
            yields = list(self._yields(values, events))
            for each in yields:
                used = used | each.chosen
            _count_left_out(source, values, events, ~used)
            yield from batches(yields, values.rows.lines, source.name)
            yield from values.rows.rejected(source)

    def finish(self) -> None:
        if empty := [name for name, filled in self._filled.items() if not filled]:
            note(f"The mapping names {', '.join(map(repr, empty))}, but no row has a value there. Check the spelling.")

    def _events(self, source: Source) -> list[Event]:
        events = [event for event in self._mapping.event if event.applies_to(source.file_name)]
        if not events:
            patterns = dict.fromkeys(pattern for event in self._mapping.event for pattern in event.files)
            raise UnknownLayout(f"{source.name}: the mapping is for files named {', '.join(patterns)}.")
        return events

    def _parts(self, source: Source, events: list[Event]) -> Iterator[tuple[Values, Array]]:
        """The file's rows, and which of them were gathered into another's event."""
        reading, spellings = self._mapping.read, Spellings(source)
        fields = [self._mapping.fields_of(event) for event in events]
        specs = [value for each in fields for value in each.values()]
        shared = {name: value for name, value in self._mapping.fields.items() if value in specs}
        specs += [value for event in events for value in (*event.items.values(), *event.attributes.values())]
        names = [name for value in specs for name in value.names] + reading.order
        names += [name for event in events for name in (*event.when, *event.on_change)]
        follows_time = any(event.on_change for event in events) or any(value.carry for value in specs)
        parts = named_cells(source, reading, list(dict.fromkeys(names)))
        if follows_time or reading.order or reading.reverse or any(value.gather for value in specs):
            parts = [sequence.joined(whole)] if (whole := list(parts)) else []
        for rows in parts:
            for name in set(names):
                self._filled[name] = self._filled.get(name) or rows.frame[name].null_count() < rows.frame.height
            if reading.reverse:
                rows = sequence.taken(rows, np.arange(len(rows.lines))[::-1])
            if reading.order:
                cells = [rows.frame[name].str.strip_chars() for name in reading.order]
                rows = sequence.sorted_by(rows, [key for each in cells for key in sequence.sort_keys(each)])
            rows = _with_gathered(Values(rows, spellings, self._zone), events)
            filled_down = any(shared[name].carry for name in shared.keys() & SESSION_FIELDS)
            if follows_time and "timestamp" in shared and not (reading.order or filled_down):
                times = _field(Values(rows, spellings, self._zone), shared, "timestamp").values
                rows = sequence.sorted_by(rows, [times])
            values = Values(rows, spellings, self._zone)
            values.sessions = lambda values=values: self._sessions(values, shared).values
            yield values, rows.frame[gathered("")].to_numpy()

    def _sessions(self, values: Values, fields: dict[str, Value]) -> Column:
        if self._cuts and {"user_id", "timestamp"} <= fields.keys():
            users, times = (_field(values, fields, name).values for name in ("user_id", "timestamp"))
            # A row without a time is rejected for that, and not for having no session.
            return Column(self._cuts.sessions(users, times).fill_null(users))
        name = next((name for name in ("session_id", "client_id") if name in fields), None)
        return _field(values, fields, name) if name else Column(repeated(None, values.height))

    def _yields(self, values: Values, events: list[Event]) -> Iterator[Yield]:
        @cache
        def sessions(own: int | None) -> Column:
            return self._sessions(values, self._mapping.fields | ({} if own is None else events[own].fields))

        @cache
        def in_row_order(own: int | None) -> Column:
            # Each kind of file gets a day of its own, so that the order does not depend on which is imported first.
            kind = next(number for number, event in enumerate(self._mapping.event) if event is events[0])
            positions = self._positions[kind, own].of(sessions(own).values)
            return Column((positions * 1000 + kind * _DAY).cast(TIME))

        for number, (event, chosen) in enumerate(zip(events, _chosen(values, events), strict=True)):
            specs = self._mapping.fields_of(event)
            fields = {name: _field(values, specs, name) for name in specs}
            own = number if event.fields.keys() & SESSION_FIELDS else None
            if event.type != "collection" and (event.type != "document" or "session_id" in specs):
                if self._cuts:
                    fields["session_id"] = sessions(own)
                time = specs.get("timestamp")
                if time is None:
                    fields |= {"timestamp": in_row_order(own), "log_clock": _constant(values, "none")}
                elif time.relative or (time.format and not has_year(time.format)):
                    fields["log_clock"] = _constant(values, "relative")
            elif event.type == "document":  # A log repeats a title each time that the document is shown.
                content = [column.values for column in fields.values()]
                chosen = sequence.changed(content, fields["doc_id"].values, chosen)
            if event.on_change:
                chosen = sequence.changed(list(map(values.cells, event.on_change)), sessions(own).values, chosen)
            if event.attributes:
                kept = {name: values.column(value, "text") for name, value in event.attributes.items()}
                fields["attributes"] = attributes_of(kept)
            for item, value in event.items.items():
                answer = values.column(value, "value")
                given = answer.values.is_not_null()
                if answer.problems is not None:
                    given |= answer.problems.is_not_null()
                yield Yield(chosen & given.to_numpy(), fields | {"item": _constant(values, item), "value": answer})
            if not event.items:
                yield Yield(chosen, fields)


def _field(values: Values, fields: dict[str, Value], name: str) -> Column:
    return values.column(fields[name], name)


def _constant(values: Values, text: str) -> Column:
    return values.column(Value(value=text), "text")


def _chosen(values: Values, events: list[Event]) -> list[Array]:
    passing = [values.passing(event.when) for event in events]
    free = ~values.rows.frame[gathered("")].to_numpy()
    untaken = free.copy()
    for event, rows in zip(events, passing, strict=True):
        untaken &= event.otherwise | ~rows
    return [rows & (untaken if event.otherwise else free) for event, rows in zip(events, passing, strict=True)]


def _with_gathered(values: Values, events: list[Event]) -> Rows:
    """With a column for each `gather`, and one that marks the rows gathered."""
    anchors: dict[str, Array] = defaultdict(lambda: np.zeros(values.height, bool))
    for event in events:
        for name in (value.gather for value in event.fields.values() if value.gather):
            anchors[name] |= values.passing(event.when)
    used, lists = np.zeros(values.height, bool), []
    if anchors:
        claimed = np.any([values.passing(event.when) for event in events if event.when] + [used], axis=0)
        for name, rows in anchors.items():
            cells, members = sequence.gather(values.cells(name), rows, ~claimed)
            used |= members
            lists.append(cells.alias(gathered(name)))
    frame = pl.DataFrame([*values.rows.frame, *lists, pl.Series(gathered(""), used)])
    return replace(values.rows, frame=frame)


def _count_left_out(source: Source, values: Values, events: list[Event], left: Array) -> None:
    """By the column that most rules test, which is usually the kind of row."""
    if not left.any():
        return
    tested = [name for event in events for name in event.when]
    if not tested:
        source.left_out["no change or no answer"] += int(left.sum())
        return
    name = max(tested, key=tested.count)
    for cell, count in values.cells(name).filter(left).alias("cell").value_counts().iter_rows():
        source.left_out[f"{name} is {'empty' if cell is None else repr(cell[:60])}"] += count
