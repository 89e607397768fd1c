"""A participant's token, which logs to that participant's sessions and does nothing else in the API."""

from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from ....engine.intake.batch import JsonLines, Records
from ....schemas.records import RECORDS, Event, InSession
from ...studies.assignments import Assignment, assignments_of
from ...studies.register import Participant, holder_of
from ..callers import Caller, Refused
from ..service import Service

RATE = 50
_OWN = {"session_id", "event_id", "seq", "attributes"}
_THE_STUDYS = InSession.model_fields.keys() - _OWN | {"collection", "practice", "simulated", "ranker"}
_FIELDS = {
    kind: model.model_fields.keys() - _THE_STUDYS
    for kind, model in RECORDS.items()
    if issubclass(model, Event) and kind != "session_started"
}


def identify(service: Service, token: str) -> Caller | None:
    if (participant := holder_of(service.workspace.directory, token)) is None:
        return None
    screen = partial(_screened, service, participant)
    return Caller(participant.writer, participant.study.design.name, rate=RATE, screen=screen)


def _screened(service: Service, participant: Participant, batch: JsonLines | Records) -> JsonLines:
    try:
        records = batch.items if isinstance(batch, Records) else [from_json(line) for line in batch.data.splitlines()]
    except ValueError as error:
        raise Refused(400, f"The body is not valid JSON: {error}.") from None
    with service.store.opened():
        own = assignments_of(service.store, participant)
    return JsonLines(b"\n".join(to_json(_labelled(record, own)) for record in records), batch.origin)


def _labelled(record: Any, own: dict[str, Assignment]) -> dict[str, Any]:
    kind, session = (str(record.get(name)) for name in ("type", "session_id")) if isinstance(record, dict) else ("", "")
    if kind not in _FIELDS or session not in own:
        raise Refused(403, "A participant may log only events of the sessions that the search page began for them.")
    return {name: value for name, value in record.items() if name in _FIELDS[kind]} | own[session].labels(kind)
