import json
import random
import subprocess
import sys

import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.engine.custody.tombstones import name_of
from ostensive.engine.intake.batch import JsonLines, Records, Unreadable
from ostensive.engine.store import erasing

from tests.custody.logs import load, mixed_log, results, traces
from tests.sessions import START

DAY = 86_400
SECRETS = ["aino.q@example.org", "visitzqx", "xanthoma", "wyvernsnippet", "kumquatbroken", "zebracut", "jujubecsv"]
USER = SECRETS[0]


def event(session, at, kind="query", **fields):
    return {"type": kind, "study": "a", "timestamp": START + at} | ({"session_id": session} if session else {}) | fields


HERS = [
    event("visitzqx", 0, text="xanthoma treatment"),
    event("visitzqx", 5, "click", doc_id="d1", user_id=USER),
    event("visitzqx", 6, "click", doc_id="d2"),
    event("visitzqx", 6, "click", doc_id="d2"),
    {"type": "document", "study": "a", "session_id": "visitzqx", "doc_id": "d1", "text": "wyvernsnippet"},
    event(None, DAY, client_id="library", text="xanthoma again", query_id="hers"),
    event(None, DAY + 9, "click", client_id="library", doc_id="d1", user_id=USER),
    event(None, DAY + 9000, "click", client_id="library", doc_id="d3", query_id="hers"),
]
NOT_HERS = [event(None, 5 * DAY, client_id="library", text="timetable"), event("7", 0, text="ferry", user_id="7")]


def send_broken(workspace):
    lines = [
        json.dumps(event("visitzqx", 7, "judgement", doc_id="kumquatbroken", grade="high")),
        json.dumps(event("other", 7, user_id=USER, text="zebracut and more"))[:-5],
        json.dumps(event(None, DAY + 1, "judgement", client_id="library", doc_id="kumquatbroken")),
        json.dumps(event("a1", 7, "click", rank=7)),
    ]
    workspace.append(JsonLines("\n".join(lines).encode(), "live"))
    workspace.append(Records([Unreadable(f"query;{USER};jujubecsv;;;", "has too many cells")], "log.csv"), study="a")


@pytest.fixture
def filled(workspace):
    load(workspace, [*mixed_log(), NOT_HERS, HERS])
    workspace.append({"type": "document", "study": "a", "collection": "notes", "doc_id": "n", "user_id": USER})
    send_broken(workspace)
    results(workspace)
    return workspace


def test_a_user_is_in_no_file_and_everyone_else_is_untouched(filled, tmp_path):
    assert traces(filled, *SECRETS) == set(SECRETS)
    before = results(filled, "b")
    assert filled.forget(user=USER, dry_run=True).events == 7
    assert traces(filled, *SECRETS) == set(SECRETS)
    gone = filled.forget(user=USER)
    assert (gone.events, gone.snippets, gone.rejected_records, len(gone.sessions)) == (7, 1, 4, 2)
    assert traces(filled, *SECRETS) == set()
    assert results(filled, "b") == before
    assert filled.rejected().height == 1
    with connect(tmp_path / "never") as never:
        load(never, [*mixed_log(), NOT_HERS])
        assert filled.sessions().equals(never.sessions())
    assert not filled.forget(user=USER).erased


def test_the_search_of_bytes_would_catch_a_mere_delete(filled, monkeypatch):
    def delete(store, doomed, *_):
        store.log.run(f"DELETE FROM events WHERE {doomed.events()}", doomed=doomed.frame())
        store.log.run("DELETE FROM rejected; VACUUM; CHECKPOINT")

    filled.close()
    monkeypatch.setattr(erasing, "rewrite", delete)
    filled.forget(user=USER)
    assert "wyvernsnippet" in traces(filled, *SECRETS)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "duckdb"])
def test_no_redelivery_brings_her_back_here_or_in_a_copy(filled, tmp_path, suffix):
    filled.export(to=tmp_path / f"old.{suffix}")
    filled.forget(user=USER)
    filled.export(to=tmp_path / f"new.{suffix}")
    rng = random.Random(suffix)
    with connect(tmp_path / "copy") as copy:
        assert copy.import_files(tmp_path / f"new.{suffix}").duplicates == 0
        assert results(copy) == results(filled)
        for store in (filled, copy):
            for record in rng.sample(HERS, len(HERS)):
                assert store.append(record) == {"accepted": 0, "duplicates": 1, "rejected": 0}
            assert store.append(HERS).accepted == store.import_files(tmp_path / f"old.{suffix}").accepted == 0
            send_broken(store)
            assert traces(store, *SECRETS) == set()
            assert store.append(event(None, 9 * DAY, client_id="library", text="a stranger")).accepted == 1


def test_a_new_session_of_hers_is_kept_out_whole(filled):
    filled.forget(user=USER)
    assert filled.append([event("new", 1, text="xanthoma"), event("new", 2, text="x", user_id=USER)]).accepted == 0
    assert filled.append(event("new", 3, text="xanthoma")).accepted == 0


def test_arriving_tombstones_erase_only_when_asked(filled, tmp_path):
    filled.export(to=tmp_path / "old.jsonl")
    filled.forget(user=USER)
    filled.export(to=tmp_path / "new.jsonl")
    with connect(tmp_path / "copy") as copy:
        copy.import_files([tmp_path / "old.jsonl", tmp_path / "new.jsonl"])
        assert "xanthoma" in traces(copy, *SECRETS)
        assert copy.forget(marked=True).events == 7
        assert traces(copy, *SECRETS) == set()
        assert results(copy) == results(filled)


def test_people_belong_to_a_study(filled):
    with pytest.raises(OstensiveError, match="--study: a, b"):
        filled.forget(user="person-1")
    assert filled.forget(user="person-1", study="b").sessions == ["b1", "b4"]
    assert filled.append(event("more", 1, text="x", user_id="person-1")).accepted == 1
    assert filled.forget(user="7").rejected_records == 0


def test_a_derived_session_or_a_whole_client(filled):
    assert filled.forget(session="library@20231119T221320Z").events == 1
    assert filled.append(NOT_HERS).accepted == 0
    assert filled.forget(client="library").events == 3
    assert traces(filled, "library", "timetable", "visitzqx") == {"visitzqx"}


def test_before_a_date_spares_times_that_are_not_real(workspace):
    old = [*HERS[:5], event("long", 0, text="zebracut")]
    kept = [event("long", 3 * DAY, text="ferry"), event("lab", -START + 5, text="relative", log_clock="relative")]
    load(workspace, [old, kept])
    assert workspace.forget(before="2023-11-15").events == 5
    assert workspace.sessions().select("session_id", "events").rows() == [("lab", 1), ("long", 1)]
    assert all(workspace.append(record).accepted == 0 for record in old)
    assert traces(workspace, *SECRETS) == set()
    workspace.forget(before="2190-01-01")
    assert workspace.append([event("next", 4 * DAY, text="x"), old[0] | {"study": "past"}]).accepted == 2
    workspace.forget(study="a")
    assert workspace.append(old[0]).accepted == 1


def test_a_dropped_study_comes_back_without_those_who_were_erased(filled):
    filled.forget(user=USER)
    sessions, other = filled.sessions(), results(filled, "b")
    assert filled.forget(study="a").collections == ["a", "notes"]
    assert traces(filled, "timetable", "undated snippet") == set()
    assert filled.rejected().is_empty()
    assert results(filled) == other
    load(filled, [*mixed_log(), NOT_HERS, HERS])
    assert filled.sessions().equals(sessions)


def test_offsets_identity_and_positions_survive(filled):
    store = filled._store
    with store.opened():
        store.log.run("INSERT INTO offsets VALUES ('events', 0, 42)")
        filled.append(event("last", 1, text="x"))
        before = (store.store_id, store.last_position, store.last_arrival)
        filled.forget(session="last")
        assert (store.store_id, store.last_position, store.last_arrival) == before
        assert store.log.run("FROM offsets") == [("events", 0, 42)]


def test_a_crash_before_the_swap_loses_nothing_and_leaves_no_copy(filled):
    sessions = filled.sessions()
    filled.close()
    crash = f"""
import os
from ostensive.app import connect
from ostensive.engine.store import Store
Store.replace_log = lambda *_: os._exit(9)
connect({str(filled.directory)!r}).forget(session="a1")"""
    assert subprocess.run([sys.executable, "-c", crash]).returncode == 9
    assert list(filled.directory.glob("rewritten*"))
    assert filled.sessions().equals(sessions)
    assert not list(filled.directory.glob("rewritten*"))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "Give one of"),
        ({"user": "7", "session": "7"}, "Give one of"),
        ({"user": "", "study": "a"}, "--user is empty"),
        ({"user": "nobody"}, "no user 'nobody'"),
        ({"study": "c"}, "no study 'c'"),
        ({"before": "2026"}, "a date such as"),
    ],
)
def test_unclear_requests_erase_nothing(workspace, request_, message):
    workspace.append(NOT_HERS)
    with pytest.raises(OstensiveError, match=message):
        workspace.forget(**request_)
    assert workspace.sessions().height == 2


def test_the_command_shows_and_asks(workspace, cli):
    workspace.append(HERS)
    assert "visitzqx" in cli("forget", "--user", USER, input="", status=1).stderr
    assert workspace.sessions().height == 2
    assert json.loads(cli("forget", "--user", USER, "--output", "json", input="y\n").stdout)["events"] == 7
    assert workspace.append(HERS).accepted == 0


def test_names_of_tombstones_never_change():
    assert name_of("é", "user_id", "p07") == "38b93adec49814130d1b032f1def24e7"


def test_ids_are_matched_as_they_are_stored_however_they_were_spelled(workspace):
    query = {"type": "query", "text": "hushhush", "timestamp": "never"}
    workspace.append(
        [
            query | {"session_id": "a", "user_id": "Jos\u00e9", "timestamp": 1_700_000_000},
            query | {"session_id": "a "},
            query | {"session_id": "b", "user_id": "Jose\u0301 "},
            query | {"session_id": "c", "user_id": "Josef", "text": "stays"},
        ]
    )
    assert workspace.forget(user="Jose\u0301").rejected_records == 2
    assert ["stays" in record for record in workspace.rejected()["record"]] == [True]
