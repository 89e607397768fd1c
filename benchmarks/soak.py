"""python -m benchmarks.soak [MINUTES]: a server's resident memory under steady use.

Each second brings 500 simulated events in five requests and suggestions for one live session. Every ten seconds an
analyst asks for the overview.
"""

import sys
import tempfile
import time
from pathlib import Path

from ostensive.app import connect

from tests.serving import Server

from . import workloads
from .harness import memory_of

RATE, DOCUMENTS = 500, 5_000


def main(minutes: int = 30) -> None:
    print("| Minute | Events | Resident memory |\n|---|---|---|")
    with (
        tempfile.TemporaryDirectory(prefix="ostensive-soak-") as scratch,
        Server(Path(scratch, "data")) as server,
        server.client() as client,
        connect(server.directory) as analyst,
    ):
        analyst.append(workloads.documents(DOCUMENTS))
        started, stored = time.monotonic(), 0
        for minute in range(minutes):
            events = workloads.events(60 * RATE, DOCUMENTS, first=minute * 60 * RATE)
            lines = workloads.json_lines(events).to_list()
            for second in range(60):
                time.sleep(max(0, started + 60 * minute + second - time.monotonic()))
                for at in range(second * RATE, (second + 1) * RATE, 100):
                    answer = client.post("/api/v1/events", content="\n".join(lines[at : at + 100]))
                    stored += answer.raise_for_status().json()["accepted"]
                client.get(f"/api/v1/sessions/{events['session_id'][second * RATE]}/terms").raise_for_status()
                if second % 10 == 0:
                    analyst.overview()
            print(f"| {minute + 1} | {stored:,} | {memory_of(server.process.pid):.2f} GiB |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
