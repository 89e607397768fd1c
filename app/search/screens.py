"""What a participant's screen should show now. It all comes from the log, so a reload or a restart loses nothing."""

import json
from typing import Any

import numpy as np

from ...engine.replay.codes import FEEDBACK, PAGE, SUGGESTED, SUGGESTION, SYSTEM
from ...engine.replay.replay import Replay
from ...engine.replay.tables import judgement_rows
from ...engine.store import Store
from ...ingest.studies.assignments import minutes_for
from ...ingest.studies.progress import standing_of
from ...ingest.studies.register import Participant
from .searching import query_words


def screen_of(store: Store, participant: Participant) -> dict[str, Any]:
    design = participant.study.design
    stage, place, assignment, replay, questions = standing_of(store, participant)
    screen: dict[str, Any] = {"stage": stage, "title": design.title, "place": place, "tasks": len(design.task)}
    if stage in ("consent", "ready"):
        consent = {"consent": design.consent} if stage == "consent" else {}
        return screen | consent | {"minutes": minutes_for(participant.study, place)}
    if stage == "finished" or not assignment or not replay:
        return screen
    screen["session_id"] = assignment.session_id
    if stage == "questions":
        return screen | {"questions": [each.model_dump(exclude={"only_with_terms"}) for each in questions]}
    condition = assignment.condition
    # Only what has a control on the screen is named, so hidden feedback and none look alike.
    offers = {
        "improve": condition.mode == "explicit",
        "suggest": condition.mode == "interactive",
        "related": condition.related_searches,
        "like": condition.more_like_this,
    }
    screen |= {"scenario": assignment.scenario, "seconds_left": assignment.seconds_left, "offers": offers}
    return screen | _so_far(replay)


def _so_far(replay: Replay) -> dict[str, Any]:
    events = replay.events

    def last(chosen: np.ndarray) -> int:
        return int(np.flatnonzero(chosen).max(initial=-1))

    searched, paged, suggested = (
        last(replay.kinds <= FEEDBACK),
        last(replay.kinds == PAGE),
        last(replay.kinds == SUGGESTED),
    )
    latest = None
    if searched >= 0:
        skip = events["first_rank"][paged] - 1 if paged > searched else 0
        logged = json.loads(events["attributes"][searched] or "{}")
        latest = logged | {"query_id": events["query_id"][searched], "skip": skip}
    return {
        "latest": latest,
        "added": query_words(replay, (SUGGESTION, SYSTEM)),
        "suggested": events["terms"][suggested].to_list() if suggested > searched else [],
        "grades": judgement_rows(replay)["doc_id", "grade"].rows(),
        "opened": replay.marks.doc_ids.gather(replay.marks.document[replay.marks.opened_row >= 0]).to_list(),
    }
