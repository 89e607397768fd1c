"""How far participants have got, read from the log."""

from typing import Literal, NamedTuple

import polars as pl

from ...engine.custody.tombstones import tombstones_of
from ...engine.replay.codes import ENDED, RATING
from ...engine.replay.finding import find_session
from ...engine.replay.replay import Replay
from ...engine.store import Store
from ...engine.tables import in_utc
from .assignments import Assignment, assignments_of, is_forgotten
from .design import Rating
from .register import Participant, Study

_COLUMNS = ("item", "attributes", "first_rank")
_SCHEMA = {
    "study": pl.String, "user_id": pl.String, "status": pl.String, "done": pl.Int64, "tasks": pl.Int64,
    "task": pl.String, "condition": pl.String, "session_id": pl.String, "last_event": pl.Datetime("us"),
    "link": pl.String,
}  # fmt: skip


class Standing(NamedTuple):
    stage: Literal["consent", "ready", "search", "questions", "finished"]
    place: int
    assignment: Assignment | None = None
    """The session under way, or else the one before."""
    replay: Replay | None = None
    questions: tuple[Rating, ...] = ()


def standing_of(store: Store, participant: Participant) -> Standing:
    name, own = participant.study.design.name, assignments_of(store, participant)
    assignment, replay = next(reversed(own.values()), None), None
    if assignment:
        replay = find_session(store, assignment.session_id, name, _COLUMNS)
        if ENDED not in replay.kinds:
            return Standing("search", assignment.place, assignment, replay)
        if questions := _unanswered(assignment, replay):
            return Standing("questions", assignment.place, assignment, replay, questions)
    for place in range(assignment.place + 1 if assignment else participant.places.start, participant.places.stop):
        # An erased session cannot be stored again.
        if not tombstones_of(store).has(name, "session_id", participant.session_id(place)):
            return Standing("ready" if own else "consent", place, assignment, replay)
    return Standing("finished", participant.places.stop, assignment, replay)


def _unanswered(assignment: Assignment, replay: Replay) -> tuple[Rating, ...]:
    answered = set(replay.events["item"].filter(replay.kinds == RATING))
    # By mode and not by whether terms were added, or a ranker that adds few would be rated only when it adds some.
    shows_terms = assignment.condition.mode in ("explicit", "interactive")
    asked = assignment.participant.study.design.question if assignment.place else []
    return tuple(each for each in asked if each.item not in answered and (shows_terms or not each.only_with_terms))


def progress_rows(store: Store, studies: list[Study]) -> pl.DataFrame:
    rows = []
    for study in studies:
        for participant in study.participants():
            if is_forgotten(store, participant):
                continue
            stage, place, assignment, replay, _ = standing_of(store, participant)
            status = {
                "consent": "not started",
                "ready": "between tasks",
                "search": "searching" if place else "practising",
                "questions": "answering",
            }.get(stage, stage)
            if stage == "search" and assignment and assignment.seconds_left == 0:
                status = "out of time"
            latest = (None,) * 4
            if assignment and replay:
                moment = replay.events["timestamp"].max()
                latest = (assignment.task, assignment.condition.name, assignment.session_id, moment)
            counts, link = (max(place - 1, 0), len(study.design.task)), None if study.closed else participant.link
            rows.append((study.design.name, participant.user_id, status, *counts, *latest, link))
    return in_utc(pl.DataFrame(rows, _SCHEMA, orient="row"))
