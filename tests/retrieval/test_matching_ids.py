import polars as pl
import pytest
from ostensive.ingest.collections.judgements import read_qrels


@pytest.mark.parametrize("mark", ["\t", ",", ";"])
def test_qrels_without_a_header_can_have_spaces_in_their_ids(tmp_path, mark):
    (tmp_path / "qrels.txt").write_text("task 1|a|1\ntask 2|b|0\n".replace("|", mark))
    assert read_qrels(tmp_path / "qrels.txt").rows() == [("task 1", "a", 1), ("task 2", "b", 0)]


def test_trec_qrels_can_mix_spaces_and_tabs(tmp_path):
    (tmp_path / "qrels.txt").write_text("1 0\ta\t1\n2 0\tb\t0\n")
    assert read_qrels(tmp_path / "qrels.txt").rows() == [("1", "a", 1), ("2", "b", 0)]


def test_a_runs_padded_topics_match_the_qrels(workspace, tmp_path):
    (tmp_path / "qrels.txt").write_text("51 0 a 1\n100 0 a 1\n")
    (tmp_path / "run.txt").write_text("051 Q0 a 1 1 x\n100 Q0 a 1 1 x\n")
    found = workspace.evaluate(qrels=tmp_path / "qrels.txt", run=tmp_path / "run.txt", measure="AP")
    assert found.rows() == [("AP", 1, 2)]


def test_exported_qrels_match_the_study_that_they_came_from(workspace, tmp_path):
    texts = {"my notes": "bread yeast", "100% rye": "rye yeast", "c": "tyre", "d": "pump"}
    workspace.append([{"type": "document", "doc_id": doc_id, "text": text} for doc_id, text in texts.items()])
    for name, doc_id in (("s", "my notes"), ("t", "100% rye")):
        about = {"session_id": name, "task": "task 1"}
        workspace.append(
            {"type": "query", "timestamp": 1, "text": texts[doc_id].split()[0], "results": [doc_id], **about}
        )
        workspace.append({"type": "judgement", "timestamp": 9, "doc_id": doc_id, "grade": 5, **about})
    qrels = tmp_path / "qrels.txt"
    workspace.qrels(to=qrels)
    assert workspace.evaluate(qrels=qrels, measure="R")["R"].to_list() == [0.5]
    assert workspace.whatif(ranker="f4", qrels=qrels, measure="RR").retrieval["mean"].to_list() == [0, 1]
    run = pl.DataFrame({"topic": ["task 1"], "doc_id": ["my notes"], "score": [1]})
    assert workspace.evaluate(qrels=qrels, run=run, measure="R").rows() == [("R", 0.5, 1)]
    topics = pl.DataFrame({"topic": ["task 1"], "query": ["yeast"]})
    assert workspace.simulate(topics=topics, qrels=qrels, ranker="f4").relevant_shown["round_1"].to_list() == [2]


def test_a_session_without_a_task_is_its_own_topic(workspace):
    workspace.append({"type": "query", "session_id": "s", "timestamp": 1, "text": "bread", "results": ["a", "b"]})
    qrels = pl.DataFrame({"topic": ["s"], "doc_id": ["b"], "grade": [1]})
    assert workspace.evaluate(qrels=qrels, measure="RR")["RR"].to_list() == [0.5]
