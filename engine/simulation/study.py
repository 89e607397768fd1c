"""Running a simulated study. Its sessions advance side by side, and the ranker sees only what is in the log."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from random import Random

import polars as pl

from ..errors import OstensiveError
from ..feedback.basis import bases_of
from ..feedback.known import Known
from ..feedback.ranking import feedback_in
from ..feedback.scoring import score
from ..intake.append import append
from ..intake.batch import Table
from ..notes import progress
from ..replay.loading import replay_of, session_events
from ..results import Result
from ..store import Store
from ..text.catalogue import snapshot_of
from .design import Design
from .searchers import Person, Traits, ideal
from .session import Advice, Script, Session
from .tasks import Task, tasks_of

SESSIONS_AT_ONCE = 500
MAX_SESSIONS = 1_000_000
_START = datetime(2000, 1, 1, tzinfo=UTC)


def simulate(
    store: Store, collection: str | None, topics: pl.DataFrame, qrels: pl.DataFrame, design: Design, each: bool
) -> Result:
    if design.study in store.events.studies:
        raise OstensiveError(
            f"There is already a study {design.study!r}, and simulated sessions go only into a new one. "
            "Name another with --study."
        )
    tasks = tasks_of(snapshot_of(store, collection), topics, qrels)
    total = len(tasks) * (design.people or len(design.conditions))
    if total > MAX_SESSIONS:
        raise OstensiveError(f"That would be {total:,} sessions, and the limit is {MAX_SESSIONS:,}.")
    planned, events, found = _planned(design, tasks), 0, []
    with progress("Simulating", total, " sessions") as advance:
        while scripts := dict(islice(planned, SESSIONS_AT_ONCE)):
            events += _play(store, design, scripts)
            found += map(_found, scripts)
            advance(len(scripts))
    rounds = [f"round_{number + 1}" for number in range(design.rounds)]
    table = pl.DataFrame(found, ["session_id", "task", "condition", *rounds], orient="row")
    if not each:
        table = table.group_by("condition", maintain_order=True).agg(pl.len().alias("sessions"), pl.sum(*rounds))
    later = pl.sum_horizontal(rounds) - pl.col("round_1")
    relevant_shown = table.with_columns(after_feedback=later)
    return Result(study=design.study, simulated=True, sessions=total, events=events, relevant_shown=relevant_shown)


def _planned(design: Design, tasks: list[Task]) -> Iterator[tuple[Session, Script]]:
    conditions = list(design.conditions)
    starts = (_START + timedelta(hours=number) for number in count())
    if not design.people:
        for task in tasks:
            for condition in conditions:
                session = Session(design, task, condition, None, next(starts))
                yield session, ideal(session)
    for person in range(design.people):
        user, traits = f"sim{person + 1:02}", Traits.drawn(Random(f"{design.seed} {person}"))
        for step in range(len(tasks)):
            # Conditions alternate, and a group of people meets every task under every condition before the order turns.
            turn, offset = divmod(person, len(conditions))
            task, condition = tasks[(step + turn) % len(tasks)], conditions[(step + offset) % len(conditions)]
            session = Session(design, task, condition, user, next(starts))
            yield session, Person(session, traits, Random(f"{design.seed} {person} {task.name}")).script()


def _play(store: Store, design: Design, scripts: dict[Session, Script]) -> int:
    """Run the scripts to their ends, and return the number of events stored."""
    advice: dict[Session, Advice | None] = dict.fromkeys(scripts)
    stored = 0
    while advice:
        waiting = [session for session, given in advice.items() if _resumed(scripts[session], given)]
        events = pl.DataFrame([event for session in advice for event in session.events], infer_schema_length=None)
        summary = append(store, [Table(events, "simulate")], design.study)
        if summary.rejected:
            raise OstensiveError(f"The simulation stopped, because an event was rejected: {summary.rejections[0]}")
        stored += summary.accepted
        for session in advice:
            session.events.clear()
        advice = dict(_advice(store, design, waiting))
    return stored


def _resumed(script: Script, advice: Advice | None) -> bool:
    """Whether the script needs the ranker again."""
    try:
        next(script) if advice is None else script.send(advice)
    except StopIteration:
        return False
    return True


def _advice(store: Store, design: Design, waiting: list[Session]) -> Iterator[tuple[Session, Advice]]:
    for condition, question in design.conditions.items():
        if not (sessions := {session.id: session for session in waiting if session.condition == condition}):
            continue
        replay = replay_of(store, session_events(store, design.study, pl.Series(list(sessions)), question.columns))
        [(places, feedback)] = feedback_in(replay, question, Known(store, collection=waiting[0].task.collection))
        if not design.people:
            # It was the system that took its own terms out, so it may choose them again.
            feedback = feedback._replace(tried=feedback.queries)
        bases = bases_of(replay, places, feedback)
        for place, session_id in enumerate(replay.names["session_id"]):
            yield sessions[session_id], Advice(score(feedback, question.ranker, place, place + 1), str(bases[place]))


def _found(session: Session) -> tuple[str | int, ...]:
    found = [sum(row in session.task.degrees for row in page) for page in session.pages]
    return session.id, session.task.name, session.condition, *found, *[0] * (session.design.rounds - len(found))
