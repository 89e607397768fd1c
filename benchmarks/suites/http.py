"""Logging and suggestions over HTTP, against a real server on loopback that shares the machine with its clients.

Events are those of `workloads.events`, sent with a write key by 64 clients, each of which waits for its answer. Batches
are JSON arrays of 100. The peers are `eventsourcing` writing in process in transactions of 100, and a FastAPI endpoint
that does nothing, on the same Uvicorn and under the same clients. Both are measured again once the store has been
filled (with 10 million events at the large size), where the peer is our own time on the empty store. Acknowledgements
are one client's, for single events: the 99th percentile while `terms --all` runs without pause, against that when idle.
The collection and its sessions are those of `spine`, for Xapian too.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from ostensive.app import connect

from tests.serving import Server

from .. import load, workloads
from ..harness import Comparison
from ..peers import empty_endpoint, event_sourcing
from .spine import eset_seconds

CLIENTS, ACKNOWLEDGEMENTS = 64, 2_000
COLLECTION = 50_000
SETTLING_SECONDS = 15
"""A new server loads its kernels in the background, which is no part of what is measured."""
SIZES = {"small": (200_000, 10_000, 300_000), "large": (1_000_000, 40_000, 10_000_000)}
"""Events sent in batches, sent singly, and stored beforehand."""

_ANALYST = """
import sys
from ostensive.app import connect
with connect(sys.argv[1]) as analyst:
    while True:
        print(analyst.terms(all=True, top=1).height, flush=True)
"""


class _Sender:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._firsts = count(100_000_000, 2_000_000)

    def requests(self, events: int, each: int) -> list[bytes]:
        lines = workloads.json_lines(workloads.events(events, COLLECTION, first=next(self._firsts))).to_list()
        bodies = lines if each == 1 else [f"[{','.join(lines[at : at + each])}]" for at in range(0, events, each)]
        return [load.request("POST", "/api/v1/events", self._server.write_key, body.encode()) for body in bodies]

    def send(self, events: int, each: int, clients: int = CLIENTS) -> load.Load:
        requests, before = self.requests(events, each), self._accepted()
        done = load.send(self._server.port, requests, clients)
        if self._accepted() - before != events:
            raise RuntimeError("The server did not store every event.")
        return done

    def _accepted(self) -> int:
        return int(self._server.metrics()["ostensive_records_accepted_total"])


def _empty_endpoint(requests: list[bytes]) -> float:
    with subprocess.Popen([sys.executable, "-P", empty_endpoint.__file__], stdout=subprocess.PIPE) as peer:
        try:
            port = int(peer.stdout.readline())
            load.send(port, requests[:1000], CLIENTS)
            return load.send(port, requests, CLIENTS).seconds / len(requests)
        finally:
            peer.kill()


def _beside_analysis(server: Server, sender: _Sender) -> list[float]:
    with subprocess.Popen([sys.executable, "-c", _ANALYST, server.directory], stdout=subprocess.PIPE) as analyst:
        try:
            analyst.stdout.readline()
            return sender.send(ACKNOWLEDGEMENTS, 1, 1).latencies
        finally:
            analyst.kill()


def _suggestion_seconds(server: Server) -> float:
    """Fifty stored sessions each log five judgements, and ask for terms after each."""
    waits = []
    for number in range(250):
        session = number % 50
        event = {"type": "judgement", "session_id": f"s{session}", "doc_id": "d1", "grade": 1 + number % 10}
        body = json.dumps(event | {"timestamp": time.time()}).encode()
        asked = load.request("GET", f"/api/v1/sessions/s{session}/terms", server.admin_key)
        pair = [load.request("POST", "/api/v1/events", server.admin_key, body), asked]
        waits.append(load.send(server.port, pair, 1).latencies[1])
    return float(np.median(waits))


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    batched, singly, stored = SIZES[size]
    # All the clients have one address and one key, so the limit on their rate is lifted.
    with Server(scratch / "served", "--rate", 1_000_000) as server, connect(server.directory) as connection:
        sender = _Sender(server)
        connection.append(workloads.documents(COLLECTION))
        sender.send(20_000, 100)
        connection.terms(all=True)
        time.sleep(SETTLING_SECONDS)
        single = sender.send(singly, 1).seconds / singly
        empty = _empty_endpoint(sender.requests(singly, 1))
        yield Comparison("HTTP, single events from 64 clients, each", single, "an empty endpoint", empty, 0.5)
        peer, _ = event_sourcing.seconds_per_event(scratch)
        batch = sender.send(batched, 100).seconds / batched
        yield Comparison("HTTP, batches of 100, each event", batch, "eventsourcing in process", peer, 4)

        crowd = sender.send(batched, 100, 4 * CLIENTS).seconds / batched
        yield Comparison(f"The same from {4 * CLIENTS} clients", crowd, "eventsourcing in process", peer, 4)

        idle = float(np.percentile(sender.send(ACKNOWLEDGEMENTS, 1, 1).latencies, 99))
        busy = float(np.percentile(_beside_analysis(server, sender), 99))
        yield Comparison("Acknowledgement during `terms --all`, 99th percentile", busy, "when idle", idle, 0.33)

        for first in range(0, stored, 500_000):
            connection.append(workloads.events(min(500_000, stored - first), COLLECTION, first=first))
        for work, events, each, before in (("single events", singly, 1, single), ("batches", batched, 100, batch)):
            after = sender.send(events, each).seconds / events
            yield Comparison(f"HTTP, {work}, {stored:,} more stored, each", after, "before them", before, 0.75)

        documents = workloads.documents(COLLECTION)
        eset = eset_seconds(scratch, documents, workloads.events(8_000, COLLECTION))["median"]
        work = f"Suggestions over HTTP just after a judgement, {stored:,} stored, median"
        yield Comparison(work, _suggestion_seconds(server), "Xapian `get_eset`", eset, 1)
