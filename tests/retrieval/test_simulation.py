import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import polars as pl
import pytest
from ostensive.app import connect
from ostensive.app.demo.loading import DATA, STUDY, load_demo
from ostensive.engine import OstensiveError

FILES = {"topics": DATA / "topics.jsonl", "qrels": DATA / "qrels.txt"}
RELEVANT = {line.split()[2] for line in FILES["qrels"].read_text().splitlines() if line[-1] != "0"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    load_demo(directory, people=4)
    with connect(directory) as opened:
        yield opened


def events_of(workspace, study):
    ids = workspace.sessions(study=study)["session_id"]
    return pl.concat((workspace.events(s, study=study).with_columns(session=pl.lit(s)) for s in ids), how="diagonal")


def test_the_demo_is_balanced_labelled_and_has_every_kind_of_act(demo):
    sessions, events = demo.sessions(), events_of(demo, STUDY)
    assert sessions["simulated"].all()
    assert set(sessions.group_by("user_id", "condition").len()["len"]) == {3}
    assert set(sessions.group_by("task", "condition").len()["len"]) == {2}
    assert {"view", "judgement", "terms_suggested", "term_removed", "feedback"} < set(events["type"])
    assert set(events["source"].drop_nulls()) == {"user", "suggestion", "system"}
    assert set(events["item"].drop_nulls()) == {"satisfaction", "term_usefulness"}


def test_every_list_of_suggestions_is_reproduced_from_its_basis(demo):
    shown = events_of(demo, STUDY).filter(type="terms_suggested")
    assert set(shown["ranker"]) == {"f4", "f4po"}
    for session, terms, ranker, basis in shown.select("session", "terms", "ranker", "basis").iter_rows():
        assert demo.terms(session, ranker=ranker, basis=basis, new=True)["term"].to_list() == terms


def test_behaviour_follows_the_seed_and_not_the_conditions_name(workspace):
    workspace.index(DATA / "articles.jsonl")

    def acts(study, ranker, seed):
        workspace.simulate(**FILES, study=study, ranker=ranker, people=1, seed=seed)
        return events_of(workspace, study).select("timestamp", "type", "doc_id", "grade", "term", "value").rows()

    # `base` has no effect on the linear profile, so these conditions differ only in name.
    assert acts("a", "f4po", 1) == acts("b", "f4po(base=3)", 1) != acts("c", "f4po", 2)
    with pytest.raises(OstensiveError, match="already a study 'a'"):
        workspace.simulate(**FILES, study="a")


def test_the_ideal_searchers_table_agrees_with_its_log(workspace):
    workspace.index(DATA / "articles.jsonl")
    table = workspace.simulate(**FILES, ranker=["rocchio", "blend"], page=5, each=True).relevant_shown
    assert table.height == 12
    for session, task, _, *counts, _ in table.iter_rows():
        pages = workspace.events(session)["results"].drop_nulls().to_list()
        assert counts == [sum(d in RELEVANT and d.startswith(task) for d in page) for page in pages]
        assert len({doc_id for page in pages for doc_id in page}) == 15
        assert workspace.replay(session).episodes.filter(source="system", removed=False).height == 10


def test_the_demo_refuses_a_directory_with_other_data_and_reuses_its_own(demo, workspace):
    load_demo(demo.directory)
    assert demo.sessions().height == 24
    workspace.append({"type": "query", "session_id": "mine", "timestamp": 1, "text": "mine"})
    with pytest.raises(OstensiveError, match="kept apart"):
        load_demo(workspace.directory)


def test_the_command_serves_from_a_temporary_directory_and_cleans_up(tmp_path):
    (tmp_path / "tmp").mkdir()
    env = os.environ | {"OSTENSIVE_DATA": str(tmp_path / "mine"), "TMPDIR": str(tmp_path / "tmp")}
    command = [sys.executable, "-m", "ostensive.app", "demo", "--port"]
    with subprocess.Popen([*command, "0"], env=env, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            directory = Path(next(line for line in process.stderr if "--data" in line).split()[-1])
            url = json.loads((directory / "server.json").read_text())["url"]
            assert httpx.get(f"{url}/healthz", trust_env=False).status_code == 200
            with connect(directory) as served:
                assert served.studies().select("study", "simulated").rows() == [(STUDY, True)]
                assert served.evaluate(**FILES)["topics"][0] == 6
                assert served.simulate(**FILES, rounds=2, ranker="f4").sessions == 6
                assert served.search(like=["bread-03"]).results.height == 10
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    assert not directory.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["tmp"]
    with socket.create_server(("127.0.0.1", 0)) as busy:
        done = subprocess.run([*command, str(busy.getsockname()[1])], env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "Choose another" in done.stderr
