import random

import pytest
from ostensive.engine.replay import loading

START = 1_704_067_200  # 2024-01-01T00:00:00Z


def event(kind, minute, **fields):
    own = {"text": f"word{minute}"} if kind == "query" else {"doc_id": "d"}
    return {"type": kind, "timestamp": START + minute * 60, "event_id": f"{kind}{minute}"} | own | fields


LOG = [
    # Joined to a named session by a query id, and by time.
    event("query", 0, client_id="a", query_id="q1"),
    event("click", 1, client_id="a", query_id="q1", session_id="named"),
    event("query", 2, client_id="a"),
    # A new stretch, which a late click on its query still joins.
    event("query", 100, client_id="a", query_id="q2"),
    event("query", 130, client_id="a"),
    event("click", 200, client_id="a", query_id="q2"),
    event("query", 300, client_id="a"),
    # Another client's use of the same query id means nothing.
    event("query", 3, client_id="b", query_id="q1"),
    # A back end that knows the client, and a page that knows the session.
    event("query", 10, client_id="c", query_id="q3"),
    event("click", 11, query_id="q3", session_id="page"),
    event("query", 12, client_id="c"),
]
EXPECTED = {"named": 3, "a@20240101T014000Z": 3, "a@20240101T050000Z": 1, "b@20240101T000300Z": 1, "page": 3}


@pytest.mark.parametrize("seed", range(4))
def test_sessions_are_the_same_in_any_arrival_order(workspace, seed, monkeypatch):
    monkeypatch.setattr(loading, "CHUNK_EVENTS", 2)
    records = random.Random(seed).sample(LOG, len(LOG))
    for sent, record in enumerate(records, 1):
        workspace.append(record)
        if seed:
            assert workspace.sessions()["events"].sum() == sent
    assert dict(workspace.sessions().select("session_id", "events").rows()) == EXPECTED
    assert {name: workspace.replay(name).events for name in EXPECTED} == EXPECTED


def test_a_late_event_merges_two_sessions(workspace):
    workspace.append([event("query", 0, client_id="a"), event("query", 50, client_id="a")])
    assert workspace.sessions().height == 2
    workspace.append(event("query", 25, client_id="a"))
    assert workspace.sessions().select("session_id", "events").rows() == [("a@20240101T000000Z", 3)]


def test_a_write_key_cannot_join_another_writers_session(workspace):
    ours = [event("query", 0, client_id="a", query_id="q"), event("click", 1, client_id="a", session_id="s")]
    theirs = [event("query", 2, client_id="a"), event("click", 3, query_id="q", session_id="t")]
    workspace.append(ours + [record | {"log_writer": "key:shop"} for record in theirs])
    found = dict(workspace.sessions().select("session_id", "events").rows())
    assert found == {"s": 2, "t": 1, "a@20240101T000200Z~shop": 1}
    assert workspace.replay("a@20240101T000200Z~shop").query_terms == ["word2"]


def test_a_live_session_follows_its_application_turning_out_to_count_from_zero(workspace):
    def click(session, second, ordinal):
        workspace.append(
            {"type": "click", "session_id": session, "timestamp": second, "doc_id": "d", "ordinal": ordinal}
        )

    click("s", 1, 1)
    assert workspace.events("s")["rank"].to_list() == [1]
    click("other", 2, 0)
    click("s", 3, 1)
    assert workspace.events("s")["rank"].to_list() == [2, 2]
