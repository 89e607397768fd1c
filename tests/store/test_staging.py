import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from ostensive.engine.store import staging


def clicks(first, count):
    numbers = range(first, first + count)
    return [{"type": "click", "session_id": f"s{n % 5}", "timestamp": 1 + n, "doc_id": f"d{n}"} for n in numbers]


def stored(log):
    return [int(name[1:]) for (name,) in log.run("SELECT doc_id FROM events ORDER BY rowid")]


@pytest.mark.parametrize("seed", range(3))
def test_readers_see_every_commit_once_and_in_order_while_rows_are_being_moved(workspace, monkeypatch, seed):
    limits = {"ROW_GROUP": 16, "LARGEST_EVENTS": 25, "HELD_EVENTS": 40, "SPENT_COMMITS": 7, "WAIT_SECONDS": 0.004}
    for name, value in (limits | {"MOVED_BYTES": 2_000}).items():
        monkeypatch.setattr(staging, name, value)
    chance, acknowledged = random.Random(seed), 0

    def read():
        checks = 0
        while not writing.done():
            before, found = acknowledged, stored(store.log)
            assert found == list(range(len(found))) and len(found) >= before
            checks += 1
            time.sleep(0.02)
        return checks

    def write():
        nonlocal acknowledged
        for _ in range(120):
            again = min(acknowledged, chance.choice([0, 0, 0, 3]))
            summary = workspace.append(clicks(acknowledged - again, again + chance.randint(1, 30)))
            assert summary.duplicates == again
            acknowledged += summary.accepted

    with workspace._store.opened() as store, ThreadPoolExecutor(2) as pool:
        writing = pool.submit(write)
        assert pool.submit(read).result() > 1
        writing.result()
        assert stored(store.log) == list(range(acknowledged))
        assert store.log.run("SELECT count(*) FROM staged")[0][0] < 40


def test_rows_move_without_a_reader_and_leave_nothing_behind(workspace, monkeypatch):
    monkeypatch.setattr(staging, "WAIT_SECONDS", 0.05)
    with workspace._store.opened() as store:
        for first in (0, 3):
            workspace.append(clicks(first, 3))
            deadline = time.monotonic() + 30
            while len(stored(store.log_file)) < first + 3:
                assert time.monotonic() < deadline
                time.sleep(0.01)
    workspace.close()
    with duckdb.connect(workspace.directory / "log.duckdb") as log:
        assert log.execute("SELECT count(*) FROM staged").fetchall() == [(0,)]


def test_a_crash_after_part_of_a_commit_was_moved_loses_and_repeats_nothing(workspace):
    script = f"""
import os, sys, time
from ostensive.engine import Workspace
from ostensive.engine.store import staging
staging.ROW_GROUP, staging.WAIT_SECONDS = 8, 1000
workspace = Workspace(sys.argv[1])
with workspace._store.opened() as store:
    workspace.append({clicks(0, 11)})
    while store.log_file.run("SELECT count(*) FROM events") != [(8,)]:
        time.sleep(0.01)
    workspace.append({clicks(11, 2)})
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, workspace.directory], check=True, timeout=120)
    with duckdb.connect(workspace.directory / "log.duckdb", read_only=True) as log:
        assert log.execute("SELECT count(*) FROM events").fetchall() == [(8,)]
    assert workspace.append(clicks(9, 6)) == {"accepted": 2, "duplicates": 4, "rejected": 0}
    with workspace._store.opened() as store:
        assert stored(store.log) == list(range(15))


def test_ctrl_c_just_after_a_move_does_not_move_the_rows_again(workspace, monkeypatch):
    monkeypatch.setattr(staging, "WAIT_SECONDS", 1000)
    with workspace._store.opened() as store:
        workspace.append(clicks(0, 3))
        insert = store.staging._mover.insert

        def interrupted(*arguments):
            insert(*arguments)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(store.staging._mover, "insert", interrupted)
            workspace.sessions()
        assert stored(store.log) == [0, 1, 2]


def test_ctrl_c_just_after_a_commit_leaves_all_of_it(workspace, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(staging.Staging, "committed", interrupt)
        workspace.append(clicks(0, 10))
    assert workspace.append(clicks(8, 5)).accepted == 3
    with workspace._store.opened() as store:
        assert stored(store.log) == list(range(13))


def test_on_a_full_disk_writing_is_refused_and_everything_can_be_read(workspace):
    script = f"""
import os, resource, signal, sys, pytest
from ostensive.engine import OstensiveError, Workspace
from ostensive.engine.store import staging
staging.WAIT_SECONDS = 1000
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
with Workspace(sys.argv[1]) as workspace:
    workspace.append({clicks(0, 5)})
    workspace.sessions()
with workspace._store.opened() as store:
    workspace.append({clicks(5, 45)})
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1] + "/log.duckdb.wal") + 100, -1))
    with pytest.raises(OstensiveError, match="could not do this"):
        workspace.append({clicks(50, 5)})
    assert workspace.sessions()["events"].sum() == 50
    assert store.log_file.run("SELECT count(*) FROM events") == [(5,)]
workspace.close()
assert workspace.events("s0").height == 10
"""
    subprocess.run([sys.executable, "-c", script, workspace.directory], check=True, timeout=120)
    assert workspace.append(clicks(45, 10)).accepted == 5
    with workspace._store.opened() as store:
        assert stored(store.log) == list(range(55))
