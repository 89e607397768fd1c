"""Fifty participants who all press the search page's feedback button at the same moment.

Documents are simulated Zipf text of 200 words. Before each round, off the clock, every participant marks one more
document that matches their three-word query. The page then has the server replay the session while its user thinks;
the "unprepared" rows leave that out, and so put the replay on the clock. Each search ranks the terms of the marked
documents, expands, reweights and returns ten titles. Ours goes over HTTP to a real server, which checks the token too.
Xapian is called directly on a compacted database, by one process for each core, with the same queries and documents,
and adds as many terms as ours did. Times are from the common start to each answer; the first rounds warm both up and
are left out.
"""

import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from ostensive.app import connect

from tests.serving import Server

from .. import load, workloads
from ..harness import Comparison, xapian, xapian_python

PEOPLE, WORDS, ROUNDS, WARMING = 50, 200, 8, 2
CASES = {"the paper's policy": "per_document", "ten terms": "top", "the paper's policy, unprepared": "per_document"}
STUDY = """
name = "{name}"
collection = "archive"
consent = "Simulated."
task = [{{id = "only", scenario = "Search."}}]
condition = [{{name = "only", mode = "explicit", policy = "{policy}"}}]
"""


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    xapian_python()
    count = {"small": 10_000, "large": 300_000}[size]
    with connect(scratch / "data") as workspace, (scratch / "documents.tsv").open("wb") as file:
        for first in range(0, count, 50_000):
            part = workloads.documents(min(50_000, count - first), WORDS, seed=first, first=first)
            part = part.with_columns(title=pl.col("doc_id"), collection=pl.lit("archive"))
            part.select("title", "text").write_csv(file, include_header=False, separator="\t")
            workspace.append(part)
        links = {
            name: workspace.open_study(STUDY.format(name=name, policy=policy), participants=PEOPLE)["link"].to_list()
            for name, policy in CASES.items()
        }
    with Server(scratch / "data") as server:
        rounds = [each for name in CASES for each in _rounds(server, links[name], "unprepared" not in name)]
    (scratch / "rounds.json").write_text(json.dumps([searches for searches, _ in rounds]))
    peer = xapian("xapian_crowd.py", scratch / "documents.tsv", scratch / "rounds.json", scratch / "xapian")
    for number, case in enumerate(CASES):
        timed = slice(number * ROUNDS + WARMING, (number + 1) * ROUNDS)
        sides = [waits for _, waits in rounds[timed]], peer[timed]
        for name, summary in (("mean wait", statistics.mean), ("longest wait", max)):
            ours, theirs = (statistics.median(map(summary, side)) for side in sides)
            work = f"{PEOPLE} searches with feedback at once ({case}), {count:,} documents, {name}"
            yield Comparison(work, ours, "Xapian, on every core", theirs, None if "unprepared" in case else 1)


def _rounds(
    server: Server, links: list[str], prepared: bool
) -> Iterator[tuple[list[tuple[str, list[int], int]], list[float]]]:
    """Each round's searches, for Xapian to repeat, and our waits."""
    rng, words = np.random.default_rng(7), workloads.vocabulary(20_000)
    with server.client("") as http:

        def post(path: str, token: str, body: object) -> dict:
            headers = {"Authorization": f"Bearer {token}"}
            return http.post(f"/api/v1/{path}", json=body, headers=headers).raise_for_status().json()

        people = []
        for token in (link.partition("#")[2] for link in links):
            session = post("participant/begin", token, {"place": 1, "timestamp": int(time.time() * 1000)})["session_id"]
            text = " ".join(words.gather(workloads.zipf(rng, 3, len(words))))
            found = post("participant/search", token, {"session_id": session, "search": {"text": text}})["results"]
            asked = {"session_id": session, "search": {"text": text, "improve": True}}
            people.append((token, asked, text, [result["doc_id"] for result in found]))
        for number in range(ROUNDS):
            for token, asked, text, found in people:
                stamp = {"session_id": asked["session_id"], "timestamp": time.time(), "doc_id": found[number]}
                events = [
                    {"type": "feedback", "text": text},
                    {"type": "click"},
                    {"type": "judgement", "grade": 3 + number},
                ]
                assert post("events", token, [stamp | event for event in events])["accepted"] == len(events)
                if prepared:
                    post("participant/prepare", token, asked)
            requests = [
                load.request("POST", "/api/v1/participant/search", token, json.dumps(asked).encode())
                for token, asked, *_ in people
            ]
            waits = load.send(server.port, requests, PEOPLE).latencies
            yield (
                [
                    (
                        text,
                        [int(doc_id[1:]) for doc_id in found[: number + 1]],
                        len(post("participant/search", token, asked)["added"]),
                    )
                    for token, asked, text, found in people
                ],
                waits,
            )
