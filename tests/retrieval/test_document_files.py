import gzip
import json

import polars as pl
import pytest
from ostensive.engine import OstensiveError

from tests.needs import shared_data

EXPECTED = [("1", "Rye & wheat", "Dense bread."), ("2", "Tyres", "Flat again.")]
FILES = {
    "beir.jsonl": "".join(json.dumps({"_id": i, "title": t, "text": x, "metadata": {}}) + "\n" for i, t, x in EXPECTED),
    "numbers.json": json.dumps([{"id": int(i), "headline": t, "body": x, "type": "page"} for i, t, x in EXPECTED]),
    "excel.csv": "\ufeffMy articles\r\n\r\nDoc ID;Title;Text\r\n1;Rye & wheat;Dense bread.\r\n2;Tyres;Flat again.\r\n",
    "smart.all": ".I 001\r\n.T\r\nRye &\r\nwheat\r\n.A\r\nNobody\r\n.W\r\nDense bread.\r\n"
    ".I 2\n.T\nTyres\n.W\nFlat again.",
    "la010189": "<DOC>\n<DOCNO> 1 </DOCNO><DATE>1989</DATE><HEADLINE><P>Rye &amp; wheat</P></HEADLINE>\n<TEXT><P>Dense"
    "</P></TEXT><TEXT>bread.</TEXT></DOC>\n<doc><docno>2</docno><title>Tyres</title><p>Flat again.</p></doc>",
}


@pytest.mark.parametrize("name", [*FILES, "typed.parquet", "packed.gz", "folder"])
def test_every_format_gives_the_same_documents(workspace, tmp_path, name):
    path = tmp_path / name
    if name in FILES:
        path.write_bytes(FILES[name].encode())
    elif name == "packed.gz":
        path.write_bytes(gzip.compress(FILES["la010189"].encode()))
    elif name == "folder":
        path.mkdir()
        (path / "picture.png").write_bytes(b"\x89PNG\0\0")
        for doc_id, title, text in EXPECTED:
            (path / f"{doc_id}.txt").write_text(f"{title}\n\n{text}\n")
    else:
        pl.DataFrame(EXPECTED, ["docno", "title", "contents"], orient="row").cast({"docno": int}).write_parquet(path)
    assert workspace.index(path) == {"accepted": 2, "duplicates": 0, "rejected": 0}
    assert workspace.documents(["1", "2"]).rows() == EXPECTED
    assert workspace.index(path) == {"accepted": 0, "duplicates": 2, "rejected": 0}


def test_the_topics_in_a_beir_folder_do_not_replace_its_documents(workspace, tmp_path):
    (tmp_path / "set" / "qrels").mkdir(parents=True)
    (tmp_path / "set" / "corpus.jsonl").write_text(FILES["beir.jsonl"])
    (tmp_path / "set" / "queries.jsonl").write_text('{"_id": "1", "text": "a query"}\n')
    (tmp_path / "set" / "qrels" / "test.tsv").write_text("query-id\tcorpus-id\tscore\n1\t1\t1\n")
    workspace.index(tmp_path / "set")
    assert workspace.documents(["1", "2"]).rows() == EXPECTED


def test_our_own_records_go_to_the_collection_that_they_name(workspace, tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("type,doc_id,text,study,collection\ndocument,1,one,lab,\ndocument,2,two,lab,news\n")
    workspace.index(path, language="German")
    workspace.index(path, collection="all")
    found = workspace.collections().select("collection", "documents", "language").rows()
    assert found == [("all", 2, "english"), ("lab", 1, "german"), ("news", 1, "german")]


def test_a_log_is_not_taken_for_documents(workspace, tmp_path):
    (tmp_path / "log.csv").write_text("type,session_id,doc_id,text\nclick,s,1,\n")
    with pytest.raises(OstensiveError, match="ostensive import"):
        workspace.index(tmp_path / "log.csv")


def test_named_columns_a_language_and_a_bad_row_through_the_command(cli, tmp_path):
    path = tmp_path / "talot.csv"
    path.write_text("tunnus,kuvaus\na,Punaisissa taloissa\n,Ei tunnusta\n", encoding="utf-8")
    assert "--id-field" in cli("index", path, status=1).stderr
    done = cli("index", path, "--id-field", "tunnus", "--text-field", "kuvaus", "--language", "finnish", status=1)
    assert "line 3" in done.stderr and "doc_id" in done.stderr
    assert json.loads(cli("search", "talo", "--output", "json").stdout)["results"][0]["doc_id"] == "a"


def test_cranfield_reads_alike_in_both_of_its_forms(workspace):
    folder, values = shared_data("cranfield"), []
    for files in (
        ("cran.all.1400", "cran.qry", "cranqrel"),
        ("cran.all.1400.xml", "cran.qry.xml", "cranqrel.trec.txt"),
    ):
        documents, topics, qrels = (folder / name for name in files)
        assert workspace.index(documents, collection=files[0]).accepted == 1400
        values.append(workspace.evaluate(topics=topics, qrels=qrels, collection=files[0], measure="AP").row(0))
    assert values[0][2] == 225
    assert values[0][1] == pytest.approx(values[1][1], abs=0.002)
    assert values[0][1] > 0.28  # With the topics' own numbers it would be near 0.


def test_text_files_of_one_name_in_two_folders_are_both_kept(workspace, tmp_path):
    for folder, text in (("a", "bread"), ("b", "tyre")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "jan.txt").write_text(text)
    assert workspace.index([tmp_path / "a", tmp_path / "b"]).accepted == 2
    assert workspace.documents(["jan", str(tmp_path / "b" / "jan.txt")])["text"].to_list() == ["bread", "tyre"]
    assert workspace.index(str(tmp_path / "*" / "jan.txt")) == {"accepted": 0, "duplicates": 2, "rejected": 0}
