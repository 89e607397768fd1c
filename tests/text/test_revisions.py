import random

import pytest
from ostensive.engine import OstensiveError

from tests import oracle
from tests.sessions import document_records, random_collection, random_session, text


def test_a_basis_reproduces_its_ranking_after_late_events_and_new_documents(workspace):
    rng = random.Random(5)
    texts, waiting, sent, shown = random_collection(rng), random_session(rng, "s", 120), [], []
    rng.shuffle(waiting)
    workspace.append(document_records(texts))
    for start in range(0, 120, 10):
        changed = {f"d{rng.randrange(16)}": text(rng, 9) for _ in range(3)}
        texts |= changed
        sent = sorted(sent + waiting[start : start + 10], key=lambda record: record["timestamp"])
        workspace.append(document_records(changed) + waiting[start : start + 10])
        expected = oracle.ranking(oracle.replay(sent), oracle.Collection(texts), "f4po")[:20]
        assert workspace.terms("s")["term"].to_list() == [term for term, _ in expected]
        shown += [workspace.terms("s"), workspace.terms("s", at=rng.randint(0, workspace.replay("s").events))]
    shown = [ranking for ranking in shown if ranking.height]
    assert len(shown) > 12
    for ranking in rng.sample(shown, len(shown)):
        assert workspace.terms("s", basis=ranking["basis"][0]).equals(ranking)
    with pytest.raises(OstensiveError, match="does not hold"):
        workspace.terms("s", basis=shown[0]["basis"][0][:-8] + "00000000")


def test_a_change_of_language_is_a_revision(workspace):
    session = {"session_id": "s", "timestamp": 1}
    workspace.append({"type": "document", "doc_id": "d", "text": "die Häuser und das Haus"})
    workspace.append([session | {"type": "query", "text": text} for text in ("Häuser", "das Haus")])
    workspace.append(session | {"type": "click", "doc_id": "d"})
    english = workspace.terms("s")
    assert (english.height, workspace.sessions()["iterations"][0]) == (5, 2)
    workspace.append({"type": "collection", "language": "German"})
    assert workspace.terms("s")["term"].to_list() == ["haus"]
    assert (workspace.replay("s").iteration, workspace.sessions()["iterations"][0]) == (1, 1)
    assert workspace.terms("s", basis=english["basis"][0]).equals(english)
