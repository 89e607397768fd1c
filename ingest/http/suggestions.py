"""What a caller who is not the admin may read: terms for the sessions that it opened."""

from typing import Any

from ...engine import NotFound
from ...engine.intake.confinement import opened_by
from ...engine.replay.finding import find_session
from .callers import Caller, Refused
from .service import Service

OPERATIONS_FOR_KEYS = ("terms", "expand")
_PARAMETERS = {"session", "study", "ranker", "policy", "evidence", "at", "top", "new", "basis"}


def suggest(service: Service, caller: Caller, operation: str, arguments: dict[str, Any]) -> Any:
    if others := arguments.keys() - _PARAMETERS:
        raise Refused(403, f"The parameter {min(others)!r} needs the admin key.")
    if arguments.setdefault("study", caller.study) != caller.study:
        raise Refused(403, f"This key belongs to the study {caller.study!r}.")
    session_id = arguments.get("session", "")
    with service.store.opened():
        _check(service, caller, session_id)
        try:
            return getattr(service.workspace, operation)(**arguments)
        finally:
            # An event stored meanwhile may have named another collection.
            _check(service, caller, session_id)


def _check(service: Service, caller: Caller, session_id: str) -> None:
    # The usual message suggests other sessions, and a different one here would show which exist.
    missing = NotFound(f"No session {session_id[:200]!r} has been opened with this key.")
    if not opened_by(service.store, caller.writer, caller.study, session_id):
        raise missing
    try:
        replay = find_session(service.store, session_id, caller.study)
    except NotFound:
        raise missing from None
    # Any event's, since `at` and `basis` can each bring another one into force.
    if others := set(replay.events["collection"].to_list()).difference(caller.collections, [None]):
        raise Refused(403, f"This session names the collection {min(others)!r}, which this key was not made for.")
