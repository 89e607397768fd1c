"""Who has which slot, and which sessions they have begun. The log is the only record, in `session_started` events."""

import json
import time
from itertools import count
from typing import Any, NamedTuple

import polars as pl

from ...engine.custody.tombstones import tombstones_of
from ...engine.errors import OstensiveError
from ...engine.intake.append import append
from ...engine.intake.batch import Records
from ...engine.replay.loading import session_events
from ...engine.store import Store
from .counterbalancing import schedule
from .design import Condition
from .register import Participant, Study


class Begun(NamedTuple):
    slot: int
    at: float
    """By the server's clock, in seconds."""


class Assignment(NamedTuple):
    """One of a participant's sessions."""

    participant: Participant
    place: int
    begun: Begun
    task: str
    scenario: str
    condition: Condition

    @property
    def session_id(self) -> str:
        return self.participant.session_id(self.place)

    @property
    def seconds_left(self) -> float | None:
        minutes = minutes_for(self.participant.study, self.place)
        return minutes and max(self.begun.at + 60 * minutes - time.time(), 0.0)

    def labels(self, kind: str) -> dict[str, Any]:
        """The fields of an event of this type that are the study's to say, and not the participant's."""
        labels = {"user_id": self.participant.user_id, "condition": self.condition.name, "task": self.task}
        if kind in ("session_started", "session_ended"):
            return labels | {"collection": self.participant.study.design.collection, "practice": not self.place}
        return labels | ({"ranker": self.condition.ranker} if kind == "terms_suggested" else {})


def minutes_for(study: Study, place: int) -> float | None:
    practice = study.design.practice
    return (practice.minutes if practice and not place else None) or study.design.minutes


def begun_in(store: Store, study: Study) -> dict[str, Begun]:
    """By session id."""

    def read() -> dict[str, Begun]:
        if name not in store.events.studies:
            return {}
        writers = {each.session_id(place): each.writer for each in study.participants() for place in each.places}
        events = session_events(store, name, pl.Series(list(writers), dtype=pl.String), ["attributes", "log_writer"])
        starts = events.filter(pl.col("type") == "session_started")["session_id", "log_writer", "attributes"]
        found = {session: json.loads(text) for session, writer, text in starts.rows() if writer == writers[session]}
        return {session: Begun(each["slot"], each["server_time"]) for session, each in found.items()}

    name = study.design.name
    return store.kept(("begun", name), read)


def assignments_of(store: Store, participant: Participant) -> dict[str, Assignment]:
    """The sessions begun so far, in order, by id."""
    begun = begun_in(store, participant.study)
    sessions = ((place, participant.session_id(place)) for place in participant.places)
    return {session: _assigned(participant, place, begun[session]) for place, session in sessions if session in begun}


def _assigned(participant: Participant, place: int, begun: Begun) -> Assignment:
    design = participant.study.design
    pairs = schedule(participant.study.square, len(design.condition), design.design == "within", begun.slot)
    # Practice is on the system that the participant meets first.
    task, condition = pairs[max(place - 1, 0)]
    if design.practice and not place:
        return Assignment(participant, place, begun, "practice", design.practice.scenario, design.condition[condition])
    chosen = design.task[task]
    return Assignment(participant, place, begun, chosen.id, chosen.scenario, design.condition[condition])


def is_forgotten(store: Store, participant: Participant) -> bool:
    return tombstones_of(store).has(participant.study.design.name, "user_id", participant.user_id)


def begin(store: Store, participant: Participant, place: int, timestamp: int) -> None:
    """Open a session, unless it is open. A newcomer takes the lowest free slot, so unused links unbalance nothing.

    `timestamp` is by the browser's clock, as the session's other events will be.
    """
    with store.writing:
        begun, own = begun_in(store, participant.study), assignments_of(store, participant)
        if participant.session_id(place) in own:
            return
        taken = {each.slot for each in begun.values()}
        slot = next(iter(own.values())).begun.slot if own else next(slot for slot in count() if slot not in taken)
        assignment = _assigned(participant, place, Begun(slot, time.time()))
        system = {"mode": assignment.condition.mode, "model": assignment.condition.model}
        if assignment.condition.mode != "none":
            system |= {"ranker": assignment.condition.ranker, "policy": str(assignment.condition.question.policy)}
        record = {
            "type": "session_started",
            "session_id": assignment.session_id,
            "timestamp": timestamp,
            "seq": 0,
            "attributes": {"slot": slot, "place": place, "server_time": assignment.begun.at, **system},
        } | assignment.labels("session_started")
        stored = append(store, [Records([record], "search page")], participant.study.design.name, participant.writer)
        if not stored.accepted:
            raise OstensiveError("The task could not be started. Check this device's clock, and try again.")
        begun[assignment.session_id] = assignment.begun
