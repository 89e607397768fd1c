import json
import math

import pytest
from ostensive.engine import OstensiveError

from tests import oracle
from tests.feedback.formulas import Plain, in_order
from tests.feedback.logs import click, judge, load_random, session
from tests.needs import CASES
from tests.sessions import document_records


@pytest.fixture
def figure_1(workspace):
    workspace.append(map(json.loads, (CASES / "figure-1.jsonl").read_text().splitlines()))
    return workspace.sessions()["session_id"][0]


def test_an_explanation_shows_the_papers_table_1(workspace, figure_1):
    why = workspace.explain(figure_1, "Orbits")
    assert why.term == "orbit"
    assert why.iterations["relevant", "containing"].rows() == [(5, 1), (2, 0), (3, 0), (1, 1), (10, 5)]
    assert dict(why.parts.rows())["ostensive"] == pytest.approx(30 / 72)
    counts = dict(why.counts["count", "value"].rows())
    r, total = why.iterations["containing_degrees"].sum(), why.documents["degree"].sum()
    n, size = counts["n"], counts["N"]
    partial = math.log((r + 0.5) * (size - n - total + r + 0.5) / (n - r + 0.5) / (total - r + 0.5))
    assert why.score == pytest.approx(partial * 30 / 72)


def test_every_score_of_every_ranker_is_explained(workspace):
    texts, logs = load_random(workspace, 5, 6, 80)
    name = max(logs, key=lambda name: len(logs[name]))
    plain = Plain(oracle.replay(logs[name]), texts)
    for ranker in workspace.rankers()["ranker"]:
        rows = workspace.terms(name, ranker=ranker, top=3)["rank", "term", "score"].rows()
        assert len(rows) == 3
        for rank, word, score in rows:
            why, [(_, term)] = workspace.explain(name, word, ranker=ranker), oracle.analysed(word)
            counts = dict(why.counts["count", "value"].rows())
            assert (why.rank, why.score) == (rank, score)
            assert [counts[key] for key in ("r", "R", "n", "tf", "cf")] == [
                plain.cells(term)[0], len(plain.bags), plain.n[term], plain.tf(term), plain.cf[term],
            ]  # fmt: skip
            documents = why.documents.filter(source="relevant")["doc_id", "degree", "iteration"].rows()
            assert {doc: (degree, iteration) for doc, degree, iteration in documents} == plain.evidence


@pytest.mark.parametrize(("term", "message"), [("the", "stop word"), ("two words", "2 terms"), ("zebra", "no score")])
def test_a_term_without_a_score_says_why(workspace, figure_1, term, message):
    with pytest.raises(OstensiveError, match=message):
        workspace.explain(figure_1, term)


def test_the_history_equals_the_ranking_at_each_moment(workspace):
    _, logs = load_random(workspace, 5, 6, 80)
    name = max(logs, key=lambda name: len(logs[name]))
    for ranker in ("f4po", "blend"):
        history = workspace.term_history(name, ranker=ranker, top=3, steps=12)
        assert 5 < history["at"].n_unique() <= 12
        assert history["rank"].max() > 3
        for (at,), rows in history.group_by("at"):
            ranking = workspace.terms(name, ranker=ranker, at=at, top=100)["rank", "term", "score"]
            followed = ranking.filter(ranking["term"].is_in(history["term"].implode()))
            assert rows["rank", "term", "score"].rows() == followed.rows()
            assert set(ranking["term"].head(3)) <= set(rows["term"])


def test_the_policies_follow_their_definitions(workspace, loops):
    texts, logs = load_random(workspace, 7, 25, 60)
    sizes = set()
    for name, records in logs.items():
        plain = Plain(oracle.replay(records), texts)
        term_of = {word: term for term, word in plain.words.items()}
        ranked = in_order(plain.scores("f4po"))
        new = [word for word in ranked if term_of[word] not in plain.query]
        firsts = {next((word for word in ranked if term_of[word] in bag), None) for bag in plain.bags.values()}
        expected = {"top(k=2)": new[:2], "interactive": new[:20], "per_document": [w for w in new if w in firsts]}
        for policy, words in expected.items():
            assert workspace.expand(name, policy=policy)["term"].to_list() == words
        sizes.add(len(expected["per_document"]))
    assert len(sizes) > 2


def test_the_papers_policy_adds_nothing_for_a_document_whose_best_term_is_in_the_query(workspace):
    texts = {"a": "ferry storm", "b": "storm", "c": "radar storm", "d": "deck"}
    workspace.append([*document_records(texts), *session("s", 0, "ferry", click("a"), judge("a"), judge("d"))])
    assert workspace.expand("s", policy="per_document")["term"].to_list() == ["deck"]
    assert workspace.expand("s")["term"].to_list() == ["deck", "storm"]
