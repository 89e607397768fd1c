"""Appending many small requests in one validation pass and one transaction."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import polars as pl

from ..arrays import Array
from ..parallel import spare_a_core
from ..results import Summary
from ..store import Store
from .activity import activity_of
from .append import DEFAULT_STUDY, Prepared, conflicts_of, prepare
from .batch import JsonLines, Records
from .commit import commit, rejection_rows
from .confinement import Openers, is_confined, openers_of, overreaching
from .duplicates import sift
from .identity import Repeats
from .rows import RawJson, Rejection, Validated, as_sent
from .validate import validate
from .versions import PendingDocuments


@dataclass(frozen=True)
class Request:
    """An HTTP request or a Kafka message. Identical records without ids are counted within it alone."""

    batch: JsonLines | Records
    study: str = DEFAULT_STUDY
    writer: str = "import"
    """One made by `confinement.key_writer` can only add events to its own sessions in `study`."""
    keeps_envelope: bool = True
    """Whether records may bring their own `log_arrival` and `log_writer`, as an export's do. A key's never may."""


class Group:
    """Requests that have been validated as one batch, in which `line` runs on from each request to the next."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self.requests = requests
        self._starts = list(accumulate((request.batch.size for request in requests), initial=1))
        self._items: dict[int, Sequence[object]] = {}
        validated = self._validated()
        frame, self.rejections = validated.frame, validated.rejections
        if frame.height:
            frame = self._enveloped(frame)
        self.prepared: Prepared = prepare(Validated(frame, [], ""), DEFAULT_STUDY, "import")

    def request_of(self, frame: pl.DataFrame) -> Array:
        return np.searchsorted(self._starts, frame["line"].to_numpy(), "right") - 1

    def counts(self, frame: pl.DataFrame) -> Array:
        return np.bincount(self.request_of(frame), minlength=len(self.requests))

    def refusal(self, line: int, field: str, reason: str) -> Rejection:
        place = bisect_right(self._starts, line) - 1
        if place not in self._items:
            self._items[place] = _items(self.requests[place].batch)
        return Rejection("", line, field, reason, as_sent(self._items[place][line - self._starts[place]]))

    def located(self, rejection: Rejection) -> tuple[int, Rejection]:
        """The request that a rejection belongs to, and the rejection with that request's origin and line."""
        place = bisect_right(self._starts, rejection.line) - 1
        batch, offset = self.requests[place].batch, rejection.line - self._starts[place]
        if isinstance(batch, JsonLines):
            line = batch.first_line + offset
        else:
            line = offset + 1 if batch.lines is None else batch.lines[offset]
        return place, replace(rejection, origin=batch.origin, line=line)

    def _validated(self) -> Validated:
        texts: list[bytes] = []
        items: list[object] = []
        lines: list[int] = []
        for request, start in zip(self.requests, self._starts, strict=False):
            if isinstance(request.batch, JsonLines):
                texts += request.batch.data, b"\n"
            else:
                # Blank lines keep the numbers of the lines that follow.
                texts.append(b"\n" * len(request.batch.items))
                items += request.batch.items
                lines += range(start, start + len(request.batch.items))
        from_text = validate(JsonLines(b"".join(texts), ""))
        if not items:
            return from_text
        from_items = validate(Records(items, "", lines))
        frame = pl.concat([from_text.frame, from_items.frame], how="diagonal").sort("line")
        return Validated(frame, from_text.rejections + from_items.rejections, "")

    def _enveloped(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With each request's study and writer, and without the records that its writer may not send."""
        places = self.request_of(frame)
        studies = _spread("study", [request.study for request in self.requests], places)
        writers = _spread("log_writer", [request.writer for request in self.requests], places)
        confined = np.array([is_confined(request.writer) for request in self.requests])[places]
        refused = overreaching(frame, studies, confined) if confined.any() else {}
        self.rejections += [self.refusal(frame["line"][row], *why) for row, why in refused.items()]
        if "study" in frame.columns:
            studies = frame["study"].fill_null(studies)
        for name in {"log_arrival", "log_writer"}.intersection(frame.columns):
            stripped = confined | ~np.array([request.keeps_envelope for request in self.requests])[places]
            frame = frame.with_columns(frame[name].clone().scatter(np.flatnonzero(stripped), None))
        if "log_writer" in frame.columns:
            writers = frame["log_writer"].fill_null(writers)
        kept = [cells for cells in frame.get_columns() if cells.name not in ("study", "log_writer")]
        return _without(pl.DataFrame([*kept, studies, writers]), list(refused))


def _spread(name: str, values: list[str], places: Array) -> pl.Series:
    cells = pl.Series(name, values, pl.String)
    return cells.new_from_index(0, len(places)) if len(set(values)) == 1 else cells.gather(places)


def _items(batch: JsonLines | Records) -> Sequence[object]:
    return batch.items if isinstance(batch, Records) else [RawJson(line) for line in batch.data.split(b"\n")]


def _without(frame: pl.DataFrame, rows: Sequence[int] | Array) -> pl.DataFrame:
    return frame[np.delete(np.arange(frame.height), rows)] if len(rows) else frame


def append_together(
    store: Store, requests: Sequence[Request] | Group, also: Callable[[], None] | None = None
) -> list[Summary]:
    """Commit the requests with whatever `also` writes, or else nothing. The caller has the store open.

    A `Group` can be made beforehand, in another thread, while the previous one is being committed.
    """
    spare_a_core()
    group = requests if isinstance(requests, Group) else Group(requests)
    events, documents, rejections = group.prepared.events, group.prepared.documents, list(group.rejections)
    accepted, duplicates = np.zeros((2, len(group.requests)), np.int64)
    with store.writing:
        started = time.perf_counter()
        openers = openers_of(store)
        if events is not None and any(is_confined(request.writer) for request in group.requests):
            rows = openers.trespassing(store, events, group.request_of(events), [r.writer for r in group.requests])
            rejections += [group.refusal(events["line"][int(row)], *Openers.REFUSAL) for row in rows]
            events = _without(events, rows)
        if events is not None and events.height:
            sifted = sift(store, Repeats().number(events, group.request_of(events)))
            events, rejections = sifted.new, rejections + conflicts_of(sifted.conflicts, "")
            accepted += group.counts(events)
            if sifted.tombstones.height:
                accepted += group.counts(sifted.tombstones)
            duplicates += group.counts(sifted.duplicates)
        if documents is not None:
            pending = PendingDocuments()
            pending.add(documents)
            sent, documents = documents, next(iter(list(pending.changes(store))), None)
            changed = 0 if documents is None else group.counts(documents)
            accepted += changed
            duplicates += group.counts(sent) - changed
        summaries = [Summary() for _ in group.requests]
        for summary, new, old in zip(summaries, accepted.tolist(), duplicates.tolist(), strict=True):
            summary.update(accepted=new, duplicates=old)
        commit(store, events, documents, _rejection_rows(group, rejections, summaries), also)
        openers.committed(events)
    seconds = time.perf_counter() - started
    activity_of(store).count(int(accepted.sum()), int(duplicates.sum()), len(rejections), seconds)
    return summaries


def _rejection_rows(group: Group, rejections: list[Rejection], summaries: list[Summary]) -> pl.DataFrame | None:
    """The rows to keep. Each rejection is also added to its request's summary."""
    by_sender: dict[tuple[str, str], list[Rejection]] = defaultdict(list)
    for place, rejection in map(group.located, sorted(rejections, key=lambda rejection: rejection.line)):
        summaries[place].reject([rejection])
        by_sender[group.requests[place].study, group.requests[place].writer].append(rejection)
    rows = [rejection_rows(theirs, *sender) for sender, theirs in by_sender.items()]
    return pl.concat(rows).unique("rejection_id", maintain_order=True) if rows else None
