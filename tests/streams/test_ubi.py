"""User Behavior Insights, live and from files."""

import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from ostensive.app import connect
from ostensive.engine.analytics.searches import SEARCHED
from ostensive.engine.replay.kept import kept_tables
from ostensive.engine.store import Store

from tests.needs import shared_data
from tests.serving import Server


def sample():
    lines = [json.loads(line) for line in (shared_data("ubi") / "ubi_queries_events.ndjson").read_text().splitlines()]
    return [(action["index"]["_index"], item) for action, item in zip(lines[::2], lines[1::2], strict=True)]


def imported(workspace, path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return workspace.import_files(path, study="shop")


def outline(workspace):
    return sorted(workspace.sessions().select("session_id", "events", "queries", "searches", "clicks").rows())


def searches(workspace):
    store = Store.at(workspace.directory)
    with store.opened(), kept_tables(store) as kept:
        return (
            kept.layer(SEARCHED)
            .read("searches", None)
            .join(kept.read("sessions", ["stream", "session_id"]), on="stream")
        )


def query(text, second, **fields):
    return {"user_query": text, "query_id": "q", "client_id": "c", "timestamp": 1_767_225_600 + second} | fields


def event(action, second, ordinal=1, **fields):
    details = {"object": {"object_id": 7}, "position": {"ordinal": ordinal}}
    return query("", second, action_name=action, event_attributes=details) | fields


def test_the_sample_imports_whole_and_alike_in_any_order(workspace, tmp_path):
    summary = workspace.import_files(shared_data("ubi") / "ubi_queries_events.ndjson", study="shop")
    assert (summary.accepted, summary.rejected) == (473 + 3448, 0)
    sessions = workspace.sessions()
    assert (sessions["queries"].sum(), sessions["clicks"].sum()) == (473, 287)
    items = [item for _, item in sample()]
    random.Random(1).shuffle(items)
    assert imported(workspace, tmp_path / "plain.jsonl", items).accepted == 0
    with connect(tmp_path / "shuffled") as shuffled:
        for start in range(0, len(items), 1000):
            imported(shuffled, tmp_path / "part.jsonl", items[start : start + 1000])
            shuffled.sessions()
        # One record is there twice, and only copies within one file both count.
        assert [row[2:] for row in outline(shuffled)] == [row[2:] for row in outline(workspace)]
        assert [row[0] for row in outline(shuffled)] == [row[0] for row in outline(workspace)]


def test_the_sample_posted_as_its_client_would(tmp_path):
    items = sample()
    with Server(tmp_path, "--rate", 100_000) as server, server.client("") as http, ThreadPoolExecutor(48) as pool:

        def post(pair):
            return http.post(f"/ubi/{server.write_key}/{pair[0]}", json=[pair[1]]).raise_for_status().json()

        answers = sum(map(Counter, pool.map(post, items)), Counter())
    assert answers == {"accepted": len(items) - 1, "duplicates": 1}
    chorus = [item for index, item in items if index == "ubi_queries" and item["application"] == "Chorus"]
    really_empty = {
        item["user_query"].strip().lower()
        for item in chorus
        if json.loads(item["query"])["size"] and not item["query_response_hit_ids"]
    }
    with connect(tmp_path) as workspace:
        sessions, found = workspace.sessions(), searches(workspace)
    theirs = sessions.filter(sessions["session_id"].str.starts_with("SESSION-"))
    found = found.filter(found["session_id"].str.starts_with("SESSION-"))
    assert theirs["queries"].sum() == len(chorus) == 273
    assert len({item["query_id"] for item in chorus}) - 10 <= theirs["searches"].sum() == found.height <= 91
    assert not found["nothing"].null_count() and 0 < found["nothing"].sum() <= 10
    assert set(found.filter("nothing")["query"]) <= really_empty


@pytest.mark.parametrize("reverse", [False, True])
def test_each_application_has_its_own_base_whenever_that_shows(workspace, tmp_path, reverse):
    parts = [
        [query("a", 0), event("click", 1, 2, application="zero")],
        [query("b", 0, client_id="d"), event("click", 1, 2, application="one", client_id="d")],
        [event("impression", 1, 0, application="zero", client_id="someone else", query_id="r")],
    ]
    for part in reversed(parts) if reverse else parts:
        imported(workspace, tmp_path / "part.jsonl", part)
        ranks = dict(
            workspace.session_measures(measure=["click_rank"]).select("session_id", "click_rank").drop_nulls().rows()
        )
    assert ranks == {"c@20260101T000000Z": 3, "d@20260101T000000Z": 2}


def test_older_versions_pages_facets_and_an_empty_box(workspace, tmp_path):
    items = [
        query("", 0, query_response_object_ids=["7", "8"]),
        query("", 0, query='{"size":0}', query_response_hit_ids=[]),
        query("", 10, query={"from": 2, "size": 2}, query_response_hit_ids=["9"]),
        event("click_through", 20, {"index": 1}),
        event("view", 30),
        event("click", 40, event_attributes=None),
        event("purchase", 50, -1, study="elsewhere", log_writer="me"),
    ]
    assert imported(workspace, tmp_path / "dump.jsonl", [{"_id": "1", "_source": item} for item in items]).rejected == 0
    [(session, *counts)] = outline(workspace)
    assert counts == [7, 2, 1, 1]
    events = workspace.events(session)
    assert events["type"].to_list()[2:] == ["page", "click", "view", "custom", "custom"]
    assert (events["first_rank"][2], events["ordinal"][3], events["doc_id"][3]) == (3, 1, "7")
    assert searches(workspace)["nothing"].to_list() == [False]


@pytest.mark.parametrize(("step", "session"), [(1, "s"), (-1, "s"), (1, None), (-1, None)])
def test_a_query_without_a_client_joins_its_events_and_no_strangers(workspace, tmp_path, step, session):
    items = [
        query("mine", 0, client_id=""),
        event("click", 5, session_id=session),
        query("a stranger's", 1, client_id=None, query_id=None),
        query("another's", 2, client_id=None, query_id=None),
    ]
    for item in items[::step]:
        imported(workspace, tmp_path / "ubi.jsonl", [item | {"query_attributes": {}}])
        counts = [row[1:] for row in outline(workspace)]
    assert counts == [(1, 1, 1, 0), (1, 1, 1, 0), (2, 1, 1, 1)]


def test_bad_lines_are_rejected_with_their_place(workspace, tmp_path):
    items = [query("a", 0), query("b", 9), query("c", 19), {"delete": {"_id": "1"}}, 7, event("", 1), {"x": 1}]
    summary = imported(workspace, tmp_path / "ubi.jsonl", [*items, query("d", 0, timestamp=None)])
    assert summary.accepted == 3
    assert workspace.rejected().select("line", "field").rows() == [
        (5, None),
        (6, "action_name"),
        (7, "user_query"),
        (8, "timestamp"),
    ]
