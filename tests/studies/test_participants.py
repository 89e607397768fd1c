"""Assignment, and what a token reaches, through the API."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from ostensive.engine import OstensiveError

from tests.studies.taking_part import Person, study_file

BLIND = ('name = "control-arm", mode = "none"', 'name = "treated-arm", mode = "hidden", ranker = "f4"')


def invite(server, researcher, *arguments, participants=None, **named):
    rows = researcher.open_study(study_file(*arguments, **named), participants=participants)
    return [Person(server, link) for link in rows["link"]]


def test_six_who_start_at_once_are_balanced_across_a_restart(server, researcher):
    # Two of the eight links are never used.
    people = invite(server, researcher, "six", *BLIND, tasks=6, participants=8, extra="question = []")[1:7]
    together = Barrier(12)

    def start(person):
        together.wait()
        return person.call("begin", place=1, timestamp=int(time.time() * 1000))

    with ThreadPoolExecutor(12) as pool:
        screens = list(pool.map(start, people * 2))
    assert [each["scenario"] for each in screens[:6]] == [each["scenario"] for each in screens[6:]]
    server.kill()
    server.start()
    for person, screen in zip(people, screens, strict=False):
        assert person.call("screen")["scenario"] == screen["scenario"]
        for _ in range(6):
            person.begin()
            person.log("session_ended")
        assert person.call("screen")["stage"] == "finished"
    sessions = researcher.sessions(study="six")
    rows = [row | {"place": row["session_id"][-1]} for row in sessions.to_dicts()]
    assert sessions["events"].to_list() == [2] * 36
    for key, other, each in [("task", "place", 1), ("task", "user_id", 1)] + [
        (key, "condition", 3) for key in ("task", "user_id", "place")
    ]:
        assert list(Counter((row[key], row[other]) for row in rows).values()) == [each] * (36 // each)
    assert researcher.participants(study="six")["status"].to_list() == ["not started", *["finished"] * 6, "not started"]


def test_a_token_reaches_only_its_own_sessions_and_cannot_label_them(server, researcher):
    ann, bob = invite(server, researcher, "tokens", *BLIND, extra='[practice]\nscenario = "Try it."')
    assert ann.begin()["scenario"] == "Try it."
    ann.log("session_ended", practice=False, timestamp=1_000_000_000)
    ann.begin()
    bob.begin()
    honest = researcher.sessions(study="tokens").filter(session_id=ann.session_id)["user_id", "condition", "task"]
    forged = {"user_id": "p002", "condition": "mine", "task": "x", "study": "six", "log_writer": "admin"}
    ann.log("query", text="bread", timestamp=1_000_000_000, **forged)
    ann.log("session_ended", timestamp=1_000_000_000, practice=True, simulated=True, collection="other")
    assert researcher.sessions(study="tokens").filter(session_id=ann.session_id)[honest.columns].equals(honest)
    assert researcher.overview(study="tokens").sessions == 1
    for session in (bob.session_id, "p002-1", "p001-2", "new"):
        assert ann.send("query", text="x", session_id=session).status_code == 403
        assert ann.post("search", session_id=session).status_code == 403
    for kind in ("document", "session_started", "collection"):
        assert ann.send(kind, doc_id="d", text="x").status_code == 403
    for path in ("sessions", f"sessions/{bob.session_id}/terms", f"sessions/{ann.session_id}/events", "participants"):
        assert ann.http.get(f"/api/v1/{path}").status_code == 403
    assert ann.http.get("/").status_code == 401
    assert Person(server, "#" + ann.token.replace("-1-", "-2-")).post("screen").status_code == 401
    assert bob.post("suggest").status_code == bob.post("related").status_code == 403
    assert bob.post("search", search={"text": "bread", "improve": True}).status_code == 403
    assert bob.post("search", search={"skip": -1}).status_code == 400
    researcher.close_study("tokens")
    assert bob.post("screen").status_code == bob.send("query", text="x").status_code == 401


def test_hidden_feedback_follows_the_papers_policy_and_looks_like_none(server, researcher):
    control, treated = invite(server, researcher, "blind", *BLIND, extra='design = "between"')
    screens, later = [], []
    for person in (control, treated):
        screens.append(person.begin())
        first = person.call("search", search={"text": "dense bread"})
        person.log("query", text="dense bread")
        for result in first["results"][:3]:
            person.log("judgement", doc_id=result["doc_id"], grade=7)
        assert person.call("prepare") == {}
        later.append(person.call("search", search={"text": "dense bread"}))
    assert {key for key in screens[0] if screens[0][key] != screens[1][key]} == {"session_id", "scenario"}
    assert not any(word in json.dumps([screens, later]) for word in ("-arm", "f4", "blind"))
    assert later[0]["results"] == first["results"] != later[1]["results"]
    expected = researcher.expand(treated.session_id, policy="per_document", ranker="f4", study="blind")
    assert later[1]["added"] == expected["term"].to_list() != []

    # A later page continues the ranking that was shown, whatever has been judged since.
    page = treated.call("search", search=later[1]["search"] | {"skip": 10})
    treated.log("judgement", doc_id=page["results"][-1]["doc_id"], grade=10)
    assert treated.call("search", search=page["search"]) == page


def test_forgetting_leaves_no_trace_and_frees_the_slot(server, researcher):
    text = study_file("leaving", *BLIND)
    first, second, third = invite(server, researcher, "leaving", *BLIND, participants=3)
    files = {path: path.read_bytes() for path in (server.directory / "studies").iterdir()}
    scenario = first.begin()["scenario"]
    assert second.begin()["scenario"] != scenario
    assert files == {path: path.read_bytes() for path in (server.directory / "studies").iterdir()}
    with pytest.raises(OstensiveError, match="condition: cannot change"):
        researcher.open_study(text.replace('"f4"', '"f4po"'))
    researcher.forget(user="p001", study="leaving")
    assert first.post("screen").status_code == 401
    assert third.begin()["scenario"] == scenario
    assert researcher.open_study(text.replace("Find out", "Learn"))["user_id"].to_list() == ["p002", "p003"]
    assert second.call("screen")["scenario"].startswith("Learn")
