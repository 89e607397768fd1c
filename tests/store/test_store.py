import random
import subprocess
import sys

import duckdb
import numpy as np
import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.engine.arrays import SortedRuns
from ostensive.engine.store import events, extents, tail
from ostensive.engine.store.format import FORMAT_VERSION
from ostensive.engine.text import index

from benchmarks import workloads
from tests.sessions import document_records, random_collection, random_session


def click(session, number):
    return {"type": "click", "session_id": session, "timestamp": number, "doc_id": f"d{number}"}


def test_a_store_from_a_newer_release_is_refused_untouched(workspace, cli):
    workspace.append(click("s", 1))
    workspace.close()
    path = workspace.directory / "log.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(f"UPDATE store SET format_version = {FORMAT_VERSION + 1}")
    before = path.read_bytes()
    assert "newer release" in cli("sessions", status=1).stderr
    assert path.read_bytes() == before


def test_a_file_that_is_no_store_is_refused(tmp_path):
    (tmp_path / "log.duckdb").write_text("not a database" * 1000)
    with pytest.raises(OstensiveError, match="cannot be opened"):
        connect(tmp_path).sessions()


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"x" * 20_000)])
def test_derived_data_can_be_lost(workspace, monkeypatch, damage):
    monkeypatch.setattr(events, "ROW_GROUP", 10)
    monkeypatch.setattr(index, "SAVE_AT_DOCUMENTS", 1)
    rng = random.Random(1)
    workspace.append(document_records(random_collection(rng)) + random_session(rng, "s", 80))
    before = workspace.sessions(), workspace.terms("s")
    workspace.close()
    damage(workspace.directory / "derived.duckdb")
    assert workspace.sessions().equals(before[0])
    assert before[1].height and workspace.terms("s").equals(before[1])


def test_another_process_finds_what_was_saved_and_what_was_not(workspace, cli, monkeypatch):
    monkeypatch.setattr(events, "ROW_GROUP", 25)
    monkeypatch.setattr(index, "SAVE_AT_DOCUMENTS", 5)
    rng = random.Random(2)
    for record in document_records(random_collection(rng)) + random_session(rng, "s", 70):
        workspace.append(record)
        if record["type"] == "document" and "session_id" not in record:
            with workspace._store.opened() as store:
                index.collection_at(store, "default")
    expected = workspace.terms("s", evidence="clicks")
    assert expected.height
    assert cli("terms", "s", "--evidence", "clicks", "--output", "json").stdout.strip() == expected.write_json()


def test_an_idle_notebook_lets_others_in_and_sees_their_work(workspace):
    workspace.append(click("s", 1))
    assert workspace.replay("s").events == 1
    script = f"from ostensive.app import connect; connect({str(workspace.directory)!r}).append({click('s', 2)})"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    assert workspace.replay("s").events == 2
    assert workspace.append(click("s", 2)).duplicates == 1


def test_a_live_session_follows_each_commit(workspace, monkeypatch):
    monkeypatch.setattr(events, "ROW_GROUP", 17)
    monkeypatch.setattr(tail, "KEPT_COMMITS", 3)
    rng = random.Random(3)
    records = [record for name in "ab" for record in random_session(rng, name, 60) if record["type"] != "document"]
    rng.shuffle(records)
    sent = []
    while records:
        size = rng.randint(1, 3)
        workspace.append(records[:size])
        sent, records = sent + records[:size], records[size:]
        if rng.random() < 0.4:
            name = sent[-1]["session_id"]
            own = sorted((record for record in sent if record["session_id"] == name), key=lambda r: r["timestamp"])
            assert workspace.events(name)["event_id"].to_list() == [record["event_id"] for record in own]


def test_finding_a_session_reads_only_its_part_of_the_log():
    directory = extents.Extents()
    keys = np.array([5, 9, 5, 5], np.uint64)
    for key, position in zip(keys, [10, 500_000, 20, 9_000_000], strict=True):
        directory.add(np.array([key]), np.array([position]))
    condition = extents.within(directory.find(keys[:1]))
    assert condition == "(position BETWEEN 10 AND 20 OR position BETWEEN 9000000 AND 9000000)"
    assert extents.within(directory.find(np.array([6], np.uint64))) == "false"


def test_sorted_runs_equal_a_dict():
    rng, runs, expected = np.random.default_rng(4), SortedRuns(1), {}
    for _ in range(200):
        keys = rng.integers(0, 300, rng.integers(0, 40)).astype(np.uint64) << np.uint64(55)
        values = rng.integers(0, 1000, len(keys))
        runs.add(keys, values[:, None])
        for key, value in zip(keys.tolist(), values.tolist(), strict=True):
            expected.setdefault(key, []).append(value)
    assert len(runs.runs) < 12
    keys = np.array(list(expected), np.uint64)
    assert runs.count(keys).tolist() == [len(values) for values in expected.values()]
    assert all(sorted(runs.find(key[None])[:, 0]) == sorted(expected[int(key)]) for key in keys)


@pytest.mark.parametrize("kept_bytes", [0, 100, -30])
def test_an_index_segment_that_was_cut_short_is_made_again(workspace, cli, monkeypatch, kept_bytes):
    monkeypatch.setattr(index, "SAVE_AT_DOCUMENTS", 1)
    workspace.append([*document_records(random_collection(random.Random(6))), click("s", 1)])
    expected = workspace.terms("s")
    workspace.close()
    [segment] = (workspace.directory / "derived.duckdb.files").iterdir()
    segment.write_bytes(segment.read_bytes()[:kept_bytes])
    assert expected.height and cli("terms", "s", "--output", "json").stdout.strip() == expected.write_json()


def test_cached_blocks_are_freed_and_the_limit_is_as_before(workspace):
    workspace.append(workloads.events(300_000))
    workspace.close()
    limit = "SELECT current_setting('memory_limit')"
    cached = "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'BASE_TABLE'"
    workspace._store.pinned = True
    with workspace._store.opened() as store:
        everything, before = store.log.frame("FROM events"), store.log.run(limit)
        assert store.log.run(cached)[0][0] > 12_000_000
    store.drop_caches(patience=1)
    store.pinned = False
    with store.opened():
        assert store.log.run(cached)[0][0] < 9_000_000
        assert store.log.run(limit) == before and store.log.frame("FROM events").equals(everything)
