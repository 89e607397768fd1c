import math
import random

import polars as pl
import pytest
from ostensive.engine import OstensiveError
from ostensive.ingest.collections.judgements import aligned, read_qrels, read_run, read_topics


def frame(columns, rows):
    return pl.DataFrame(rows, columns.split(), orient="row")


def saved(tmp_path, text, name="file.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def by_the_book(ranked, grades):
    relevant = sum(grade > 0 for grade in grades.values())
    ranks = [rank for rank, doc_id in enumerate(ranked, 1) if grades.get(doc_id, 0) > 0]
    points = [(found / relevant, found / rank) for found, rank in enumerate(ranks, 1)]
    early = sum(rank <= 5 for rank in ranks)
    precision, recall = early / 5, early / relevant

    def dcg(gains):
        return sum(max(gain, 0) / math.log2(rank + 1) for rank, gain in enumerate(gains[:5], 1))

    return {
        "P@5": precision,
        "R@5": recall,
        "F(beta=2)@5": 5 * precision * recall / (4 * precision + recall) if early else 0,
        "AP": sum(value for _, value in points) / relevant,
        "nDCG@5": dcg([grades.get(doc_id, 0) for doc_id in ranked]) / dcg(sorted(grades.values(), reverse=True)),
        "RR": 1 / ranks[0] if ranks else 0,
    } | {
        f"IPrec@{tenth / 10:.1f}": max((value for reached, value in points if reached >= tenth / 10), default=0)
        for tenth in range(11)
    }


def test_measures_equal_their_definitions(workspace):
    chance, pool = random.Random(2), [f"d{number}" for number in range(25)]
    grades = {str(t): {d: chance.randint(-1, 3) for d in chance.sample(pool, 14)} | {"d0": 1} for t in range(60)}
    lists = {topic: chance.sample(pool, chance.randrange(20)) for topic in grades}
    found = workspace.evaluate(
        qrels=frame("topic doc_id grade", [(t, *pair) for t in grades for pair in grades[t].items()]),
        run=frame("topic doc_id score", [(t, d, -rank) for t in lists for rank, d in enumerate(lists[t])]),
        measure=["p@5", "recall@5", "F(beta=2)@5", "MAP", "ndcg@5", "RR", "11pt"],
        each=True,
    )
    assert found.height == 60
    for row in found.iter_rows(named=True):
        topic = row.pop("topic")
        assert row == pytest.approx(by_the_book(lists[topic], grades[topic]))


def test_session_dcg_in_both_variants_with_a_later_page(workspace):
    events = [
        {"type": "query", "text": "one", "results": ["x", "a"], "task": "t"},
        {"type": "query", "text": "two", "results": ["b"]},
        {"type": "page", "first_rank": 3, "results": ["c"]},
    ]
    workspace.append([{"session_id": "s", "timestamp": 100 * n, **event} for n, event in enumerate(events)])
    qrels = frame("topic doc_id grade", [("t", "a", 2), ("t", "b", 1), ("t", "c", 3)])
    found = workspace.evaluate(qrels=qrels, measure=["sDCG@3", "sDCG(variant=kanoulas)@3", "P@3"], each=True)
    assert found["sDCG(variant=jarvelin)@3"][0] == pytest.approx(2 / 2 + (1 + 3 / (1 + math.log2(3))) / 1.5)
    second = (1 / math.log2(5) + 7 / math.log2(7)) / math.log(5, 4)
    assert found["sDCG(variant=kanoulas)@3"][0] == pytest.approx(3 / math.log2(3) + second)
    assert found["P@3"][0] == pytest.approx(0.5)


@pytest.mark.parametrize(
    "text",
    [
        "<top>\n<num> Number: 051\n<title> Topic: dense  bread\n<desc> Description:\nWhy?\n<narr> no\n</top>",
        '<webtrack><topic number="51" type="single"><query>dense bread</query></topic></webtrack>',
        ".I 051\n.W\ndense\nbread\n",
        '{"_id": "51", "text": "dense bread"}\n',
        "qid,query\n51,dense bread\n",
        "51\tdense bread\r\n",
        "# Topics\n51:dense bread",
    ],
)
def test_forms_of_topics(tmp_path, text):
    topics = aligned(read_topics(saved(tmp_path, text)), frame("topic", [("51",)]))
    assert topics.select("topic", "query").rows() == [("51", "dense bread")]


@pytest.mark.parametrize(
    ("text", "grades"),
    [
        ("1 0 7 2\r\n\r\n1 Q0 8 0\r\n", [2, 0]),
        ("query-id\tcorpus-id\tscore\n1\t7\t2\n1\t8\t0\n", [2, 0]),
        ("1,7,2\n1,8,0\n", [2, 0]),
        ('{"query_id": 1, "doc_id": 7, "relevance": 2}\n{"query_id": 1, "doc_id": 8, "relevance": 0}', [2, 0]),
        ("1 7\n1 8\n", [1, 1]),
        ("1 007 0 0.000000\n1 8 0 0.000000\n", [1, 1]),
    ],
)
def test_forms_of_qrels(tmp_path, text, grades):
    assert read_qrels(saved(tmp_path, text)).rows() == [("1", "7", grades[0]), ("1", "8", grades[1])]


def test_cranfields_codes_are_reversed_only_where_they_are_unmistakable(tmp_path):
    many = "".join(f"{topic} 7 1\n{topic} 8 4\n{topic} 9 -1\n" for topic in range(30))
    assert read_qrels(saved(tmp_path, many))["grade"].to_list()[:3] == [4, 1, 0]
    assert read_qrels(saved(tmp_path, "1 7 1\n1 8 4\n1 9 -1\n"))["grade"].to_list() == [1, 4, -1]


def test_bad_input_names_its_place(workspace, tmp_path):
    for reader, text, message in [
        (read_qrels, "1 0 7 2\n1 0 8\n", "line 2: expected topic"),
        (read_qrels, "1 0 7 2\n1 0 8 high\n", "line 2: the grade should be a number"),
        (read_run, "1 Q0 7 1 nan run\n", "line 1: the score"),
        (read_topics, "1 bread\n2\n", "line 2: the query is missing"),
        (read_topics, "\n", "holds no topics"),
    ]:
        with pytest.raises(OstensiveError, match=message):
            reader(saved(tmp_path, text))
    run, qrels = saved(tmp_path, "1 Q0 7 1 2.5 run\n", "run"), saved(tmp_path, "q1 0 7 1\n")
    for measure, message in [("P@0", "cutoff"), ("ndgc", "ndcg"), ("AP", "such as q1. Here: 1")]:
        with pytest.raises(OstensiveError, match=message):
            workspace.evaluate(run=run, qrels=qrels, measure=measure)
