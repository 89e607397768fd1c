"""The Python client, against a real server and against one that misbehaves."""

import json
import logging
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from ostensive.app import connect
from ostensive.ingest.client import Client

from tests.broker import free_ports
from tests.serving import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as started:
        yield started


@contextmanager
def scripted(status_of=lambda lines: 200):
    """A server that answers as told, and the list of (status, records) that it saw."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            records = [json.loads(line) for line in self.rfile.read(int(self.headers["Content-Length"])).splitlines()]
            seen.append((status := status_of(records), records))
            self.send_response(status)
            self.send_header("Retry-After", "1" if status == 429 else "")
            self.end_headers()
            counts = {"accepted": len(records), "duplicates": 0, "rejected": 0}
            self.wfile.write(json.dumps(counts if status == 200 else {"error": "no"}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{listening.server_port}", seen
        finally:
            listening.shutdown()


def script(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, timeout=60)


def test_it_loads_none_of_the_engine():
    loaded = script("""
import sys
from ostensive.ingest.client import Client
Client("http://127.0.0.1:1", "key"), Client(kafka="127.0.0.1:1")
print(*sys.modules)""").stdout.split()
    assert not {"duckdb", "polars", "streamlit", "numpy", "pydantic", "ostensive.engine"} & set(loaded)


def test_a_session_is_stored_in_order_and_gets_suggestions(server):
    with Client(server.url, server.admin_key, study="lab") as client:
        for number in range(10):
            client.document(f"d{number}", "tidal turbines" if number == 1 else "solar panels")
        session = client.session("a/b ?é", user_id="ann", condition="f4po")
        query_id = session.query("power", np.array([1, 2]))
        session.judgement("d1", np.int64(9), query_id=query_id)
        assert [row["term"] for row in session.terms(top=2, timeout=60)] == ["tidal", "turbines"]
        session.term_added("tidal", "suggestion")
        session.rating("satisfaction", 4, timestamp=datetime(2100, 1, 1, tzinfo=UTC))
    assert (client.counts.accepted, client.counts.rejected, client.counts.dropped) == (14, 0, 0)
    with connect(server.directory) as workspace:
        events = workspace.events("a/b ?é", study="lab")
    assert events["type"].to_list() == ["query", "judgement", "term_added", "rating"]
    assert events["results"][0].to_list() == ["1", "2"]


def test_what_is_rejected_or_dropped_is_counted_and_said(server, caplog):
    circular = {}
    circular["self"] = circular
    with caplog.at_level(logging.WARNING), Client(server.url, server.write_key) as client:
        client.session().judgement("d1", 11)
        client.session().click("d1", attributes=circular)
        client.log(None)
        client.session().click("d1")
    assert (client.counts.accepted, client.counts.rejected, client.counts.dropped) == (1, 1, 2)
    assert "should be at most max_grade" in caplog.text and "Circular" in caplog.text
    with Client(server.url, "a wrong key") as client:
        client.session().click("d1")
        assert client.session().terms() == []
    assert client.counts.dropped == 1 and "401" in client.problem


def test_a_program_delivers_at_exit_and_so_do_its_forks(server):
    script(f"""
import os
from ostensive.ingest.client import Client
session = Client({server.url!r}, {server.write_key!r}, interval=60).session("forked")
session.click("before")
if os.fork():
    os.wait()
    session.click("parent")
else:
    session.click("child")""")
    with connect(server.directory) as workspace:
        assert workspace.events("forked", study="default")["doc_id"].to_list() == ["before", "child", "parent"]


def test_it_sends_the_same_events_again_and_honours_retry_after():
    statuses = iter([503, 429, 200])
    with scripted(lambda _: next(statuses)) as (url, seen), Client(url, "key") as client:
        started = time.monotonic()
        client.session().click("d1")
        assert client.flush(30) and time.monotonic() - started >= 1
    assert [records for _, records in seen] == [seen[0][1]] * 3
    assert client.counts.accepted == 1 and client.problem is None


def test_a_batch_that_is_too_large_is_split_down_to_the_culprit():
    def status_of(records):
        return 413 if any(record["doc_id"] == 5 for record in records) else 200

    with scripted(status_of) as (url, seen), Client(url, "key", interval=60) as client:
        for number in range(8):
            client.session("s").click(number)
    assert [record["doc_id"] for status, records in seen if status == 200 for record in records] == [
        0,
        1,
        2,
        3,
        4,
        6,
        7,
    ]
    assert client.counts.dropped == 1


def test_timestamps_do_not_follow_a_clock_that_goes_back(monkeypatch):
    with scripted() as (url, seen), Client(url, "key", interval=60) as client:
        for seconds in (1_800_000_010, 1_800_000_000, 1_800_000_020):
            with monkeypatch.context() as patched:
                patched.setattr(time, "time_ns", lambda seconds=seconds: seconds * 10**9)
                client.session("s").click("d")
    [(_, records)] = seen
    assert [(each["seq"], each["timestamp"] // 10**6 % 100) for each in records] == [(1, 10), (2, 10), (3, 20)]
    assert len({each["event_id"] for each in records}) == 3


def test_with_no_server_the_queue_is_bounded_and_every_loss_is_counted(caplog):
    client = Client(f"http://127.0.0.1:{free_ports(1)[0]}", "key", max_queue_bytes=10_000)
    for number in range(1000):
        client.session("s").click(number)
    assert 900 < client.counts.dropped < 1000 and not client.flush(0.1)
    client.close(0)
    assert client.counts.dropped == 1000
    assert caplog.text.count("the queue is full") == 1 and "closed before" in caplog.text


def test_a_blocking_client_waits_for_room():
    with scripted() as (url, _), Client(url, "key", max_queue_bytes=10_000, interval=60, block=True) as client:
        for number in range(500):
            client.session("s").click(number)
    assert (client.counts.accepted, client.counts.dropped) == (500, 0)
