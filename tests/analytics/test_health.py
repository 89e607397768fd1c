from collections import Counter

import ir_measures
import pytest
from ostensive.engine import OstensiveError

from tests.analytics import plain
from tests.analytics.plain import clicked, judged, searched, session


def test_health_equals_the_plain_reading(workspace):
    _, logs = plain.random_study(3)
    workspace.append(plain.everything(logs))
    searches = [search for records in logs.values() for search in plain.searches_in(records)]
    empty = [search for search in searches if search["results"] == []]
    unclicked = [search for search in searches if search["results"] != [] and not search["opened"]]
    unclicked = [search for search in unclicked if search["answered"]]
    health = workspace.health(top=7)
    assert health.searches == len(searches)
    assert health.no_results_rate == len(empty) / sum(search["results"] is not None for search in searches)
    assert health.no_click_rate == len(unclicked) / (sum(search["answered"] for search in searches) - len(empty))
    for rows, count, chosen in (
        ("top_queries", "searches", searches),
        ("no_results",) * 2 + (empty,),
        ("no_clicks",) * 2 + (unclicked,),
    ):
        counts = Counter(search["query"] for search in chosen if search["query"])
        assert health[rows]["query", count].rows() == sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:7]
    shown = Counter(rank for search in searches for rank in {rank for rank, _ in search["shown"]})
    opened = Counter(
        rank
        for search in searches
        for rank in {next((rank for rank, doc in search["shown"] if doc == each), None) for each in search["opened"]}
    )
    assert health.ranks["rank", "shown", "clicks"].rows() == [
        (rank, shown[rank], opened[rank]) for rank in sorted(shown)
    ]


def test_not_logged_is_not_zero(workspace):
    workspace.append(session("a", "ferry", study="bare"))
    bare = workspace.health(study="bare")
    assert (bare.no_results_rate, bare.no_click_rate, bare.click_through_rate, bare.abandonment_rate) == (None,) * 4
    assert bare.top_queries.rows() == [("ferry", 1, None, None, None, None)]
    assert bare.no_clicks.is_empty()
    nothing = {"type": "query", "text": "fery", "total_hits": 0}
    workspace.append(session("a", "ferry", clicked("d", rank=2), study="hits") + session("b", nothing, study="hits"))
    hits = workspace.health(study="hits")
    assert (hits.no_results_rate, hits.abandonment_rate, hits.ranks.rows()) == (1, 0.5, [(2, None, 1, None)])


def test_graded_qrels_are_read_by_ir_measures(workspace, cli, tmp_path):
    scale = {"min_grade": 1, "max_grade": 4}
    workspace.append(
        session("a", "Ferry  safety", judged("d 1", 4, **scale), judged("d2", 1, **scale), judged("d3", 2, **scale),
                {"type": "judgement_withdrawn", "doc_id": "d3"})
        + session("b", "ferry safety", {"type": "feedback"}, judged("d 1", 1, **scale), judged("d 1", 2, **scale))
    )  # fmt: skip
    cli("qrels", "--to", tmp_path / "qrels.txt")
    labels = [label[:3] for label in ir_measures.read_trec_qrels(str(tmp_path / "qrels.txt"))]
    assert labels == [("ferry%20safety", "d%201", 2), ("ferry%20safety", "d2", 0)]
    assert workspace.qrels(topic="session").splitlines() == ["a 0 d%201 3", "a 0 d2 0", "b 0 d%201 1"]
    with pytest.raises(OstensiveError, match="need both clicks"):
        workspace.qrels(evidence="clicks")


def test_a_click_far_down_counts_for_more(workspace):
    # Rank 1 is clicked in 10 searches of 20 and rank 2 in 4, so 4 clicks in 10 are few at the top and many below it.
    for number in range(10):
        workspace.append(
            session(f"a{number}", searched("one", "a b z"), *[clicked("a"), clicked("b")] * (number < 4))
            + session(f"b{number}", searched("two", "c d z"), *[clicked("c")] * (number < 6))
        )
    labels = workspace.relevance_labels(evidence="clicks")
    assert labels["doc_id", "clicks", "grade"].rows() == [("a", 4, 1), ("b", 4, 3), ("c", 6, 2), ("d", 0, 0)]
    assert labels["expected"].to_list() == pytest.approx([5, 2, 5, 2])
