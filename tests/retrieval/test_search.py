import math
import random
from collections import Counter

import pytest
from ostensive.engine import OstensiveError, kernel
from ostensive.engine.text.analysis import analyzer

WORDS = ["run", "runs", "running", "loaf", "bread", "yeast", "oven", "salt", "crust", "rise", "rises", "the", "42", "x"]


def terms(text):
    return analyzer("english").terms(analyzer("english").words(text))


def plain_bm25(texts, query, k1=1.2, b=0.75):
    bags = {doc_id: Counter(terms(text)) for doc_id, text in texts.items()}
    mean = sum(bag.total() for bag in bags.values()) / len(bags)
    scores = Counter()
    for word, weight in query:
        for term in terms(word):
            having = [doc_id for doc_id in bags if term in bags[doc_id]]
            idf = math.log(1 + (len(bags) - len(having) + 0.5) / (len(having) + 0.5))
            for doc_id in having:
                tf, length = bags[doc_id][term], bags[doc_id].total()
                scores[doc_id] += weight * idf * tf * (k1 + 1) / (tf + k1 * (1 - b + b * length / mean))
    return dict(scores)


def add(workspace, texts):
    workspace.append([{"type": "document", "doc_id": doc_id, "text": text} for doc_id, text in texts.items()])


def judge(workspace, grades, query="bread"):
    workspace.append(
        [{"type": "query", "session_id": "s", "timestamp": 1, "text": query}]
        + [{"type": "judgement", "session_id": "s", "timestamp": 9, "doc_id": d, "grade": g} for d, g in grades.items()]
    )


def scores(found):
    return dict(found.results.select("doc_id", "score").iter_rows())


@pytest.mark.parametrize("compiled", [False, True])
def test_bm25_equals_a_plain_one_at_every_revision(workspace, monkeypatch, compiled):
    monkeypatch.setattr(kernel.Kernel, "sized", lambda self, _: self.compiled() if compiled else self.interpreted)
    chance, texts, history = random.Random(1), {}, []

    def check(revision, then):
        query = [(word, chance.choice([1, 0.5, 3])) for word in chance.choices([*WORDS, "absent"], k=4)]
        text, top = " ".join(f"{word}^{weight}" for word, weight in query), chance.choice([1, 3, 500])
        found = workspace.search(text, top=top, revision=revision, model="bm25(k1=0.9, b=0.4)")
        expected = plain_bm25(then, query, 0.9, 0.4)
        assert found.total_hits == len(expected)
        assert found.results["score"].to_list() == pytest.approx(sorted(expected.values(), reverse=True)[:top])
        assert scores(found) == pytest.approx({doc_id: expected[doc_id] for doc_id in scores(found)})
        return found.revision

    for size in (200, 1, 1, 30, 2, 5, 150, 1, 9):
        new = {
            f"d{chance.randrange(300)}": " ".join(chance.choices(WORDS, k=chance.randrange(12))) for _ in range(size)
        }
        add(workspace, new)
        texts = texts | new
        history.append((check(None, texts), texts))
        check(*chance.choice(history))


def test_pages_follow_one_another_and_ties_keep_their_order(workspace):
    add(workspace, {f"d{number}": "bread" for number in range(300)})
    page = workspace.search("bread", skip=10, top=3, exclude=["d0", "unknown"])
    assert page.results.select("rank", "doc_id").rows() == [(11, "d11"), (12, "d12"), (13, "d13")]
    assert page.total_hits == 299


def test_titles_belong_to_the_revision_searched(workspace):
    for title in ("Old bread", "New bread"):
        workspace.append({"type": "document", "doc_id": "a", "title": title})
        assert workspace.search("bread").results["title"].to_list() == [title]
    assert workspace.search("bread", revision=1).results["title"].to_list() == ["Old bread"]
    assert workspace.collections().rows() == [("default", 1, 2, "english")]


def test_the_papers_model_keeps_the_weights_that_favour_relevant_documents(workspace):
    add(workspace, {"good": "bread crust crust salt", "bad": "bread bread oven", "c": "crust oven", "d": "water"})
    idf = math.log(5 / 2) / math.log(5)
    evenness = 1 - (math.log(3) / 3 + 2 * math.log(1.5) / 3) / math.log(5)
    found = workspace.search("bread", model="characteristics")
    assert scores(found)["good"] == pytest.approx(idf + math.log(2) / math.log(5) + evenness)
    judge(workspace, {"good": 10, "bad": 0})
    found = workspace.search("bread crust", session="s", policy="none", model="characteristics")
    assert set(scores(found)) == {"good", "c"}


def test_feedback_adds_the_terms_that_expand_lists(workspace):
    add(workspace, {"a": "bread yeast dough", "b": "yeast dough", "c": "bread knife", "d": "tyre", "e": "pump"})
    judge(workspace, {"a": 10})
    found = workspace.search(session="s")
    assert found.added == workspace.expand("s")["term"].to_list() == ["dough", "yeast"]
    assert found.results["doc_id"].to_list() == ["a", "b", "c"]
    assert scores(workspace.search(found.query)) == pytest.approx(scores(found), rel=1e-3)
    assert "b" not in scores(workspace.search(session="s", policy="none"))
    assert "b" not in scores(workspace.search(session="s", at=1))


def test_clustered_moves_a_score_halfway_to_its_nearest_neighbours(workspace):
    add(workspace, {"a": "bread bread yeast dough", "b": "bread yeast dough salt", "c": "bread knife", "d": "tyre"})
    assert scores(workspace.search("bread", model="clustered")) == scores(workspace.search("bread"))
    judge(workspace, {"a": 10})
    before = scores(workspace.search(session="s", policy="none"))
    after = scores(workspace.search(session="s", policy="none", model="clustered(neighbours=1)"))
    assert after["b"] == pytest.approx((before["a"] + before["b"]) / 2)
    assert after["b"] > before["b"]


def test_more_like_this_leaves_out_the_document_and_its_unshared_terms(workspace):
    add(workspace, {"a": "yeast dough unique", "b": "dough", "c": "yeast dough oven", "d": "tyre"})
    found = workspace.search(like="a")
    assert (found.results["doc_id"].to_list(), found.added) == (["c", "b"], ["yeast", "dough"])


def test_documents_come_in_the_order_asked_and_as_a_session_saw_them(workspace):
    add(workspace, {"a": "whole", "b": "other"})
    judge(workspace, {"a": 10})
    workspace.append({"type": "document", "session_id": "s", "doc_id": "a", "text": "snippet"})
    assert workspace.documents(["b", "x", "a"])["text"].to_list() == ["other", None, "whole"]
    assert workspace.documents(["a", "b"], session="s")["text"].to_list() == ["snippet", "other"]


def test_bad_requests_name_their_cause(workspace):
    with pytest.raises(OstensiveError, match="no documents .*ostensive index"):
        workspace.search("bread")
    add(workspace, {"a": "bread"})
    for options, message in [
        ({}, "Give a query"),
        ({"query": "a", "collection": "defualt"}, "Did you mean 'default'"),
        ({"query": "a", "model": "bm52"}, "bm25"),
        ({"query": "a", "top": 0}, "--top"),
        ({"query": "a", "revision": 9}, "from 0 to 1"),
        ({"query": "a" * 30_000}, "limit"),
        ({"like": ["b"]}, "no text for a document 'b'"),
    ]:
        with pytest.raises(OstensiveError, match=message):
            workspace.search(**options)
    assert workspace.search("the of").total_hits == 0


def test_rocchio_and_rm3_count_the_query_once(workspace):
    add(workspace, {"a": "bread yeast yeast dough", "b": "yeast knife", "c": "bread oven", "d": "tyre"})
    judge(workspace, {"a": 10}, query="bread oven unheard")

    def weights(ranker):
        pieces = (piece.partition("^") for piece in workspace.search(session="s", ranker=ranker).query.split())
        return {word: float(weight or 1) for word, _, weight in pieces}

    assert weights("rm3") == {"bread": 0.375, "oven": 0.25, "yeast": 0.25, "dough": 0.125}
    assert weights("rm3(original=0)") == {"bread": 0.25, "oven": 0, "yeast": 0.5, "dough": 0.25}
    vector = {"bread": math.log(2), "yeast": 2 * math.log(2), "dough": math.log(5 / 1.5), "oven": 0}
    length = math.hypot(*vector.values())
    expected = {word: 0.75 * value / length + 0.5**0.5 * (word in ("bread", "oven")) for word, value in vector.items()}
    assert weights("rocchio") == pytest.approx(expected, abs=1e-3)
