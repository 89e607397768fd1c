import json
import random
import time

import numpy as np
import polars as pl
import pytest
from ostensive.engine import OstensiveError
from statsmodels.api import OLS

from tests import oracle
from tests.feedback import formulas
from tests.feedback.logs import click, judge, random_study, session, snippet
from tests.sessions import START, document_records


def clustered(values, people):
    """The mean and its interval, by statsmodels."""
    groups = np.unique(people, return_inverse=True)[1]
    fit = OLS(np.array(values, float), np.ones(len(values))).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    return [fit.params[0], *fit.conf_int()[0]]


def test_it_equals_asking_at_each_step(workspace, monkeypatch):
    monkeypatch.setattr("ostensive.engine.whatif.moments.RECORDS_AT_ONCE", 300)
    texts, logs = random_study(random.Random(2), 60)
    workspace.append(document_records(texts) + [record for records in logs.values() for record in records])
    rankers, hits, people, lists = ["f4po", "bo1", "blend"], {}, [], {}
    steps = workspace.whatif(ranker=rankers, details=True)
    for name, records in logs.items():
        for index, _, _, added in formulas.reformulations(records)[0]:
            past = records[:index]
            if not any(record["type"] in ("click", "judgement") for record in past):
                continue
            at, tried = sum(r["type"] != "document" for r in past), {e["stem"] for e in oracle.replay(past).episodes}
            people.append(records[0].get("user_id", name))
            for ranker in rankers:
                new = [
                    term for term in workspace.terms(name, ranker=ranker, at=at, top=99)["term"] if term not in tried
                ]
                row = steps.filter(session_id=name, at=at, ranker=ranker).row(0, named=True)
                assert (set(row["added"]), row["suggested"]) == (added, new[:10])
                hits.setdefault(ranker, []).append(int(bool(added & set(new[:10]))))
    assert steps.height == 3 * len(people) > 90
    result = workspace.whatif(ranker=rankers)
    for ranker, row in zip(rankers, result.hits["hit_at_10", "low", "high"].rows(), strict=True):
        assert row == pytest.approx(np.clip(clustered(hits[ranker], people), 0, 1))
        lists[ranker] = workspace.terms(all=True, ranker=ranker)["session_id", "term"].rows_by_key("session_id")
    gains = np.subtract(hits["blend"], hits["f4po"])
    assert result.differences.filter(a="blend")["difference", "low", "high"].row(0) == pytest.approx(
        clustered(gains, people)
    )
    pairs = [(set(terms), set(lists["bo1"][name])) for name, terms in lists["f4po"].items()]
    overlap = result.overlap.row(0, named=True)
    assert (overlap["a"], overlap["b"], overlap["sessions"]) == ("f4po", "bo1", len(pairs))
    assert overlap["shared"] == pytest.approx(np.mean([len(a & b) for a, b in pairs]))
    assert overlap["overlap"] == pytest.approx(np.mean([len(a & b) / max(len(a), len(b)) for a, b in pairs]))


@pytest.mark.parametrize("clock", [{}, {"log_clock": "relative"}])
def test_the_future_changes_no_step(tmp_path, clock):
    """As in an imported log, the collection is made of the snippets that were shown."""
    from ostensive.app import connect

    texts, logs = random_study(random.Random(3), 24)
    records, unseen = [], dict(texts)
    for number, (name, steps) in enumerate(logs.items()):
        for step in steps:
            step |= clock | {"timestamp": step["timestamp"] + (0 if clock else 3600 * number)}
            records.append(step)
            for doc_id in set(step.get("results", ())) & set(unseen) if number % 3 == 0 else ():
                seen = snippet(doc_id, unseen.pop(doc_id))
                records += [{"session_id": name, "timestamp": step["timestamp"]} | clock | seen, seen]
    cut = next(index for index, record in enumerate(records) if record.get("session_id") == "s03")
    found = {}
    for name, log in (("past", records[:cut]), ("whole", records)):
        with connect(tmp_path / name) as workspace:
            workspace.append(log)
            for hindsight in (False, True):
                steps = workspace.whatif(
                    ranker=["f4po", "kl", "blend"], details=True, hindsight=hindsight, every_step=True
                )
                found[name, hindsight] = steps.filter(pl.col("session_id") < "s03").rows()
    assert len(found["past", False]) > 10
    assert found["past", False] == found["whole", False]
    assert found["past", True] != found["whole", True]


def test_a_live_collection_is_taken_as_it_stood(workspace):
    workspace.append(document_records({"a": "ferry storm", "b": "radar"}))
    now = (time.time() - START) / 60
    steps = session("s", 0, "ferry", click("a"), "ferry rescue")
    workspace.append([step | {"timestamp": time.time() + number / 1e6} for number, step in enumerate(steps)])
    time.sleep(0.01)
    workspace.append(
        [*document_records({"a": "ferry rescue"}), *session("t", now + 1, "ferry", click("a"), "ferry deck")]
    )
    for hindsight, expected in ((False, [["storm"], ["rescue"]]), (True, [["rescue"], ["rescue"]])):
        assert workspace.whatif(ranker="f4po", details=True, hindsight=hindsight)["suggested"].to_list() == expected


def test_a_step_comes_before_the_first_keystroke(workspace):
    workspace.append(document_records({"a": "ferry storm", "b": "storm"}))
    typed = [
        {"type": "query", "text": text, "timestamp": START + 60 + n}
        for n, text in enumerate(["ferry storm", "ferry storms"])
    ]
    workspace.append(session("s", 0, "ferry", click("a"), *typed))
    workspace.append(session("p", 9, {"type": "session_started", "practice": True}, "ferry", click("a"), "deck"))
    assert workspace.whatif(ranker="f4", details=True)["session_id", "at", "hit"].rows() == [("s", 2, True)]


def test_with_qrels_only_unseen_documents_count(workspace, cli, tmp_path):
    texts = {"seen": "ferry storm", "listed": "ferry storm storm", "found": "storm", "lost": "radar", "other": "ferry"}
    workspace.append([*document_records(texts), *session("s", 0, ("ferry", "seen", "listed"), judge("seen"), task="7")])
    (qrels := tmp_path / "qrels.txt").write_text(
        "".join(f"7 0 {doc} 1\n" for doc in ("seen", "listed", "found", "lost"))
    )
    options = ["--ranker", "f4po", "--qrels", qrels, "--measure", "R@10", "--measure", "P@2", "--output", "json"]
    result = json.loads(cli("whatif", *options).stdout)
    means = {(row["ranker"], row["measure"]): row["mean"] for row in result["retrieval"]}
    assert means == {
        ("no expansion", "R@10"): 0,
        ("no expansion", "P@2"): 0,
        ("f4po", "R@10"): 0.5,
        ("f4po", "P@2"): 0.5,
    }
    assert [(row["difference"], row["low"]) for row in result["differences"]] == [(-0.5, None)] * 2
    qrels.write_text("8 0 found 1\n")
    assert "topic is its task" in cli("whatif", "--qrels", qrels, status=1).stderr


def test_a_study_without_feedback_is_explained(workspace):
    workspace.append([*document_records({"a": "ferry storm"}), *session("s", 0, ("ferry", "a"), "ferry storm")])
    with pytest.raises(OstensiveError, match="--every-step"):
        workspace.whatif()
    hits = workspace.whatif(ranker="f4po", evidence=["auto", "pseudo"], every_step=True).hits
    assert hits["evidence", "hit_at_10"].rows() == [("auto", 0), ("pseudo", 1)]


def test_a_long_session_is_sampled(workspace, monkeypatch):
    monkeypatch.setattr("ostensive.engine.whatif.moments.RECORDS_AT_ONCE", 50)
    monkeypatch.setattr("ostensive.engine.whatif.moments.MAX_MOMENTS", 10)
    steps = [step for number in range(30) for step in (f"word{number}", click("a"))]
    workspace.append([*document_records({"a": "ferry storm"}), *session("s", 0, *steps)])
    result = workspace.whatif(ranker=["f4", "kl"])
    assert (result.steps, result.overlap["sessions", "shared", "overlap"].row(0)) == (9, (1, 2, 1))
