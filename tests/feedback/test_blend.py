import random

import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.engine.feedback import memory

from tests import oracle
from tests.feedback import formulas
from tests.feedback.logs import TOPICAL, click, random_study, session
from tests.sessions import START, document_records

FERRIES = document_records({"a": "ferry storm", "b": "baltic rescue", "c": "radar"})


def offered(workspace, name, **options):
    return workspace.terms(name, ranker="blend", new=True, **options)["term"].to_list()


def test_it_equals_its_plain_version_as_late_events_arrive(workspace, loops, monkeypatch):
    monkeypatch.setattr(memory, "RECENT_ROWS", 40)
    assert all(word == term for word, term in oracle.analysed(" ".join(TOPICAL)))
    rng = random.Random(1)
    texts, logs = random_study(rng, 40)
    waiting = [record for records in logs.values() for record in records]
    rng.shuffle(waiting)
    workspace.append(document_records(texts))
    for part in (waiting[:200], waiting[200:-12], waiting[-12:-6], waiting[-6:]):
        workspace.append(part)
        found = workspace.terms(all=True, ranker="blend", top=100)
    assert found.filter(found["from_log"] > 0).height > 100
    assert set(TOPICAL[-3:]) & set(found["term"])
    compared = 0
    for name, records in logs.items():
        if (expected := formulas.blend(records, texts, logs.values())) is not None:
            assert dict(found.filter(session_id=name)["term", "score"].rows()) == pytest.approx(expected, abs=1e-6)
            compared += 1
    assert compared > 30


@pytest.mark.parametrize(
    ("people", "is_offered"),
    [
        ([{"user_id": "ann"}] * 4, False),
        ([{}] * 4, False),
        ([{"user_id": "ann"}, {"user_id": "bo"}, {"user_id": "bo"}], False),
        ([{"user_id": "ann", "client_id": device} for device in "xyz"], False),
        ([{"user_id": "ann"}, {"user_id": "bo"}, {"client_id": "x"}], True),
    ],
)
def test_a_private_term_needs_several_people(workspace, people, is_offered):
    workspace.append(FERRIES)
    for number, person in enumerate(people):
        workspace.append(session(f"s{number}", number, "ferry", "ferry Baltics hunter2secret", **person))
    workspace.append(session("me", 30, "ferry", user_id="me"))
    assert offered(workspace, "me") == ["baltic", "hunter2secret"][: 1 + is_offered]
    if not is_offered:
        with pytest.raises(OstensiveError, match="no score"):
            workspace.explain("me", "hunter2secret", ranker="blend")
        assert "hunter" not in repr(workspace.explain("me", "baltic", ranker="blend"))


def test_only_what_earlier_sessions_of_the_study_had_done_counts(workspace):
    workspace.append([*FERRIES, *session("me", 10, "ferry", {"type": "custom", "name": "idle"})])
    workspace.append(
        session("began_later", 10.01, "ferry", {"type": "term_added", "term": "radar", "timestamp": START + 602})
    )
    workspace.append(session("added_later", 9.9, "ferry", click("b"), "ferry rescue"))
    workspace.append(
        session(
            "elsewhere", 0, {"type": "session_started", "collection": "default"}, "ferry", "ferry storm", study="other"
        )
    )
    workspace.append(session("by_system", 0, "ferry", {"type": "term_added", "term": "storm", "source": "system"}))
    assert offered(workspace, "me") == []
    workspace.append(session("earlier", 0, "ferry", "ferry baltic"))
    assert offered(workspace, "me") == ["baltic"]


def test_a_log_without_dates_goes_by_file_order(workspace):
    workspace.append(FERRIES)
    for name, minute, word in [("first", 50, "baltic"), ("second", 20, "storm"), ("third", 0, "radar")]:
        workspace.append(session(name, minute, "ferry", f"ferry {word}", log_clock="relative"))
    found = {name: offered(workspace, name, at=1) for name in ("first", "second", "third")}
    assert found == {"first": [], "second": ["baltic"], "third": ["baltic", "storm"]}


def test_a_term_that_was_dropped_is_not_offered_again(workspace):
    workspace.append([*FERRIES, *session("s", 0, "ferry storm", click("a"), click("c"), "ferry")])
    assert offered(workspace, "s") == ["radar"]


@pytest.mark.parametrize("derived", [False, True])
def test_a_basis_survives_late_events_in_other_sessions(workspace, tmp_path, derived):
    def other(*arguments):
        records = session(*arguments)
        return [record | {"session_id": None, "client_id": arguments[0]} for record in records] if derived else records

    workspace.append([*FERRIES, *other("a", 0, "ferry", "ferry baltic"), *other("a", 45, "ferry", "ferry radar")])
    workspace.append(session("me", 100, ("ferry", "a"), click("a")))
    before = workspace.terms("me", ranker="blend")
    # The first joins the client's two sessions into one.
    workspace.append([*other("a", 20, "radar"), *other("b", 5, "ferry", "ferry rescue")])
    workspace.append({"type": "document", "doc_id": "d", "text": "storm"})
    after = workspace.terms("me", ranker="blend")
    assert "rescue" in after["term"]
    assert "radar" in before["term"]
    assert after.filter(term="radar")["score"].to_list() != before.filter(term="radar")["score"].to_list()
    workspace.export(to=tmp_path / "log.jsonl")
    with connect(tmp_path / "copy") as copy:
        copy.import_files(tmp_path / "log.jsonl")
        assert copy.terms("me", ranker="blend").equals(after)
        for store in (workspace, copy):
            for ranking in (before, after):
                assert store.terms("me", ranker="blend", basis=ranking["basis"][0]).equals(ranking)
    with pytest.raises(OstensiveError, match="came with a blend ranking"):
        workspace.terms("me", ranker="blend", basis=workspace.terms("me")["basis"][0])


def test_what_was_erased_is_neither_offered_nor_reproduced(workspace):
    workspace.append([*FERRIES, *session("a", 0, "ferry", "ferry baltic", user_id="ann"), *session("me", 9, "ferry")])
    before = workspace.terms("me", ranker="blend")
    workspace.forget(user="ann")
    assert (before["term"].to_list(), offered(workspace, "me")) == (["baltic"], [])
    with pytest.raises(OstensiveError, match="does not hold"):
        workspace.terms("me", ranker="blend", basis=before["basis"][0])


def test_a_basis_survives_its_session_being_renamed(workspace):
    workspace.append([*FERRIES, *session(None, 10, "ferry", click("a"), client_id="x")])
    [name] = workspace.sessions()["session_id"]
    before = workspace.terms(name)
    workspace.append(session(None, 0, click("b"), client_id="x"))
    assert name not in workspace.sessions()["session_id"]
    assert workspace.terms(name, basis=before["basis"][0]).equals(before)
