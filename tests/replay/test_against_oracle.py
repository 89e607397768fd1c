import random

import pytest
from ostensive.engine import kernel
from ostensive.engine.replay import loading
from ostensive.engine.replay.kept import kept_tables

from tests import oracle
from tests.sessions import document_records, random_collection, random_session, send_in_disorder

RANKERS = ["f4", "partial", "ostensive", "f4po"]
EVIDENCE = ["auto", "judgements", "clicks", "dwell", "pseudo"]


@pytest.fixture(params=["interpreted", "compiled"], autouse=True)
def loops(request, monkeypatch):
    form = {"interpreted": lambda self, _: self.interpreted, "compiled": lambda self, _: self.compiled()}
    monkeypatch.setattr(kernel.Kernel, "sized", form[request.param])


def load(workspace, seed, sessions, length):
    rng = random.Random(seed)
    texts = random_collection(rng)
    logs = {f"s{number:03}": random_session(rng, f"s{number:03}", rng.randint(1, length)) for number in range(sessions)}
    send_in_disorder(rng, workspace, document_records(texts) + [record for log in logs.values() for record in log])
    return rng, oracle.Collection(texts), logs


def assert_same_ranking(found, expected):
    assert found["term"].to_list() == [term for term, _ in expected]
    assert found["score"].to_list() == pytest.approx([score for _, score in expected], abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_every_prefix_of_a_session(workspace, seed):
    rng, collection, logs = load(workspace, seed, sessions=4, length=50)
    for name, records in logs.items():
        for at in range(sum(record["type"] != "document" for record in records) + 1):
            expected, state = oracle.replay(oracle.prefix(records, at)), workspace.replay(name, at=at)
            assert state.iteration == expected.iteration
            assert state.query_terms == [expected.spelling[term] for term in expected.current()]
            assert state.judgements.select("doc_id", "degree", "iteration").rows() == [
                (doc, *standing) for doc, standing in expected.judgements.items()
            ]
            ranker, evidence, new = rng.choice(RANKERS), rng.choice(EVIDENCE), rng.random() < 0.5
            found = workspace.terms(name, at=at, ranker=ranker, evidence=evidence, new=new, top=6)
            assert_same_ranking(found, oracle.ranking(expected, collection, ranker, evidence, new)[:6])


@pytest.mark.parametrize("evidence", EVIDENCE)
def test_rankings_of_all_sessions(workspace, evidence, monkeypatch):
    monkeypatch.setattr(loading, "CHUNK_EVENTS", 900)
    monkeypatch.setattr("ostensive.engine.feedback.ranking.POSTINGS_AT_ONCE", 200)
    _, collection, logs = load(workspace, evidence, sessions=100, length=40)
    for ranker, at, new in zip(RANKERS, [None, 9, None, 20], [False, False, True, True], strict=True):
        found = workspace.terms(all=True, ranker=ranker, evidence=evidence, at=at, new=new, top=100)
        assert found.height > 100
        for name, records in logs.items():
            state = oracle.replay(records if at is None else oracle.prefix(records, at))
            expected = oracle.ranking(state, collection, ranker, evidence, new)
            assert_same_ranking(found.filter(session_id=name), expected)


@pytest.mark.parametrize("seed", range(2))
def test_kept_tables_follow_late_events(workspace, seed):
    rng = random.Random(seed)
    logs = {f"s{number}": random_session(rng, f"s{number}", rng.randint(1, 60)) for number in range(150)}
    waiting = [record for log in logs.values() for record in log]
    rng.shuffle(waiting)
    for part in (waiting[:2000], waiting[2000:2010], waiting[2010:]):
        workspace.append(part)
        sessions = workspace.sessions()
    with workspace._store.opened() as store, kept_tables(store) as kept:
        names = kept.read("sessions", ["stream", "session_id"])
        episodes, ratings = (kept.read(table).join(names, "stream") for table in ("episodes", "ratings"))
    assert sessions.height == len(logs)
    for name, records in logs.items():
        state, kinds = oracle.replay(records), [record["type"] for record in records]
        row = sessions.filter(session_id=name).select("events", "queries", "searches", "clicks", "iterations").row(0)
        events = len(kinds) - kinds.count("document")
        assert row == (events, kinds.count("query"), state.searches, kinds.count("click"), state.iteration)
        found = episodes.filter(session_id=name).select("term", "source", "hidden", "removed", "at_risk")
        assert sorted(found.rows()) == sorted(
            (state.spelling[e["stem"]], e["source"], e["hidden"], e["removed"], state.at_risk(e))
            for e in state.episodes
        )
        standing = ratings.filter(session_id=name).select("item", "query_id", "value").rows()
        assert {(item, query): value for item, query, value in standing} == state.ratings
