"""Work that the server does while nobody is waiting."""

import time

from ostensive.app.server import upkeep
from ostensive.engine.replay import kept
from ostensive.ingest.http.service import Service

from tests.server.records import query


def test_sessions_are_replayed_before_they_are_asked_for(workspace, monkeypatch):
    monkeypatch.setattr(upkeep, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(kept, "STEP_EVENTS", 2)
    monkeypatch.setattr(upkeep, "_compile", lambda *_: None)
    replays, each_replay = [], kept.each_replay
    monkeypatch.setattr(kept, "each_replay", lambda *given, **named: replays.append(1) or each_replay(*given, **named))
    workspace.append([query("a"), query("b"), query("a", 60), query("c")])
    service = Service(workspace)
    with upkeep.upkeep(service):
        deadline = time.monotonic() + 60
        while len(replays) < 2 * len(set(upkeep.FAMILIES.values())):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    replays.clear()
    assert workspace.sessions().select("session_id", "events").rows() == [("a", 2), ("b", 1), ("c", 1)]
    assert not replays
