"""Sessions as aggregates of the `eventsourcing` library, on SQLite."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from .. import workloads


class Session(Aggregate):
    """Keeps less than our replay does: no folding, no stemming and no episodes."""

    def __init__(self) -> None:
        self.iteration = 0
        self.terms: list[str] = []
        self.judgements: dict[str, tuple[float, int]] = {}

    @event("Logged")
    def log(self, record: dict[str, Any]) -> None:
        kind = record["type"]
        if kind in ("query", "feedback"):
            self.iteration += 1
            self.terms = record["text"].split() if "text" in record else self.terms
        elif kind == "judgement":
            self.judgements[record["doc_id"]] = (record["grade"] / 10, self.iteration)
        elif kind == "term_added":
            self.terms.append(record["term"])
        elif kind == "term_removed" and record["term"] in self.terms:
            self.terms.remove(record["term"])


def seconds_per_event(scratch: Path, count: int = 40_000) -> tuple[float, float]:
    """To write, in process, in transactions of 100 events; and to rebuild every session."""
    by_session = defaultdict(list)
    for record in map(json.loads, workloads.json_lines(workloads.events(count))):
        by_session[record["session_id"]].append(record)
    path = scratch / f"eventsourcing-{time.monotonic_ns()}.sqlite"
    application = Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)})
    ids, unsaved, waiting = [], [], 0
    started = time.perf_counter()
    for records in by_session.values():
        session = Session()
        for record in records:
            session.log(record)
        ids.append(session.id)
        unsaved.append(session)
        if (waiting := waiting + len(records)) >= 100:
            application.save(*unsaved)
            unsaved, waiting = [], 0
    application.save(*unsaved)
    written = time.perf_counter()
    for session_id in ids:
        application.repository.get(session_id)
    rebuilt = time.perf_counter()
    application.close()
    return (written - started) / count, (rebuilt - written) / count
