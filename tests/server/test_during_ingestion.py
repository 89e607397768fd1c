"""The dashboard in several tabs, the CLI and a notebook are right while events arrive as fast as they can."""

import json
import threading
from itertools import count

from ostensive.app import connect
from polars.testing import assert_frame_equal

from benchmarks import load
from tests.server.records import EVENTS, documents, judgement, query

STUDY = [*documents(), query("calm"), judgement("calm"), judgement("calm", 11, "b", grade=4)]


def test_readers_are_right_at_full_rate(server, key_for, workspace, cli, browser, study):
    workspace.append(STUDY, study="calm")
    expected = workspace.terms("calm").drop("basis")
    notebook, secret, stopping = connect(server.directory), key_for().key.secret, threading.Event()
    notebook.append(STUDY, study="calm")
    template = json.dumps([query("NAME", 10 * second) for second in range(100)])
    sent = []

    def requests():
        for number in count():
            if stopping.is_set():
                return
            sent.append(number)
            yield load.request("POST", EVENTS, secret, template.replace("NAME", f"s{number}").encode())

    load.send(server.port, [load.request("POST", EVENTS, secret, template.encode())], 1)
    sender = threading.Thread(target=load.send, args=(server.port, requests(), 4))
    sender.start()
    context = browser.new_context()
    try:
        context.request.get(server.link)
        tabs = [context.new_page() for _ in range(3)]
        for tab in tabs:
            tab.goto(f"{server.url}/session?study=calm&id=calm", wait_until="commit", timeout=120_000)
        printed = cli("terms", "calm", "--study", "calm", "--data", server.directory, "--output", "json").stdout
        assert [row["score"] for row in json.loads(printed)] == expected["score"].to_list()
        for tab in tabs:
            acknowledged = len(sent) - 4
            sessions = notebook.sessions(study=study)
            assert set(sessions["events"]) == {100} and sessions.height > acknowledged
            assert_frame_equal(notebook.terms("calm", study="calm").drop("basis"), expected)
            for term in expected["term"]:
                tab.get_by_text(term).first.wait_for(state="attached", timeout=120_000)
            assert tab.get_by_test_id("stException").count() == 0
        assert sender.is_alive()
    finally:
        stopping.set()
        sender.join()
        context.close()
    assert notebook.sessions(study=study)["events"].sum() == 100 * (len(sent) + 1)
