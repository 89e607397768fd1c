"""A directory passes between a notebook and a server, and nobody meets a lock."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import httpx

from tests.server.records import EVENTS, counts, query
from tests.serving import Server


def test_a_notebook_works_through_a_start_a_kill_and_a_stop(workspace, cli):
    stopping = Event()

    def notebook():
        seen = []
        while not stopping.wait(0.02):
            seen.append(workspace.studies()["events"].sum())
        return seen

    def app(server, name):
        client, acknowledged = server.client(server.write_key), 0
        try:
            for second in count():
                acknowledged += counts(client.post(EVENTS, json=query(name, second)))[0]
        except httpx.TransportError:
            return acknowledged

    workspace.append(query("before"))
    acknowledged = {}
    with ThreadPoolExecutor(9) as pool:
        reading = pool.submit(notebook)
        try:
            with Server(workspace.directory) as server:
                assert workspace.append(query("during")).accepted == 1
                assert server.url in cli("serve", status=1).stderr
                elsewhere = cli("serve", "--data", server.directory / "other", "--port", server.port, status=1)
                assert "Address already in use" in elsewhere.stderr
                for ending in ("kill", "stop"):
                    apps = {f"{ending}{n}": pool.submit(app, server, f"{ending}{n}") for n in range(4)}
                    while server.metrics()["ostensive_records_accepted_total"] < 40:
                        time.sleep(0.05)
                    getattr(server, ending)()
                    acknowledged |= {name: each.result() for name, each in apps.items()}
                    assert workspace.append(query(f"after {ending}")).accepted == 1
                    if ending == "kill":
                        server.start()
                        refused = server.client(server.write_key).post(EVENTS, json=query("before", 1))
                        assert counts(refused) == (0, 0, 1)
                        assert counts(server.client(server.write_key).post(EVENTS, json=query("kill0"))) == (0, 1, 0)
        finally:
            stopping.set()
        seen = reading.result()
        assert seen == sorted(seen) and seen[0] < seen[-1]
    assert server.process.returncode == 0 and "Traceback" not in server.output
    assert not (server.directory / "server.json").exists()
    stored = dict(workspace.sessions().select("session_id", "events").iter_rows())
    for name, events in acknowledged.items():
        # A kill can come between a commit and its answer. A stop answers whatever it has taken in.
        assert events <= stored[name] <= events + name.startswith("kill")


def test_stalled_requests_do_not_spoil_a_stop(tmp_path):
    with Server(tmp_path) as server:
        stalled = {path: socket.create_connection(("127.0.0.1", server.port)) for path in ("call/append", "events")}
        for path, connection in stalled.items():
            head = f"POST /api/v1/{path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.admin_key}\r\n"
            connection.sendall(f"{head}Content-Length: 90\r\n\r\n".encode())
        while not server.metrics()["ostensive_pending_bytes"]:
            time.sleep(0.05)
    assert server.process.returncode == 0 and server.output.strip().endswith("/docs"), server.output
    for connection in stalled.values():
        with connection:
            assert connection.recv(100) == b""
