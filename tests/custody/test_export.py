import gzip
import json
import threading

import duckdb
import polars as pl
import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.engine.store import exporting
from polars.testing import assert_frame_equal

from tests.custody.logs import load, mixed_log, results

FORMATS = ["jsonl", "parquet", "duckdb"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with connect(tmp_path_factory.mktemp("original")) as workspace:
        load(workspace, mixed_log())
        yield workspace


@pytest.mark.parametrize("suffix", [*FORMATS, "jsonl.gz"])
def test_a_copy_behaves_as_the_original(original, workspace, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(exporting, "PAGE_BYTES", 60_000)
    file = tmp_path / f"it's.{suffix}"
    written = original.export(to=file)
    total = written.events + written.documents
    assert workspace.import_files(file) == {"accepted": total, "duplicates": 0, "rejected": 0}
    assert results(workspace) == results(original)
    for study in "ab":
        assert workspace.retention(study=study).equals(original.retention(study=study))
        compared = [store.compare("satisfaction", study=study) for store in (workspace, original)]
        assert compared[0].groups.height == 2
        for table in ("groups", "tests"):
            assert_frame_equal(compared[0][table], compared[1][table], rel_tol=1e-12, abs_tol=1e-12)
    assert original.import_files(file) == {"accepted": 0, "duplicates": total, "rejected": 0}
    assert workspace.append(mixed_log()[-1]).accepted == 0
    texts = []
    for store in (original, workspace):
        store.export(to=tmp_path / "again.jsonl")
        texts.append((tmp_path / "again.jsonl").read_bytes())
    assert texts[0] == texts[1]


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_bulk_check_reads_an_export_alike(workspace, tmp_path, suffix):
    requests = mixed_log()
    events = requests[1] + requests[-1]
    load(workspace, [[each | {"study": f"s{copy}"} for copy in range(4) for each in events]])
    workspace.export(to=tmp_path / f"log.{suffix}")
    with connect(tmp_path / "copy") as copy:
        assert copy.import_files(tmp_path / f"log.{suffix}", timezone="Asia/Tokyo").accepted == 4 * len(events)
        copy.export(to=tmp_path / "copy.jsonl")
    workspace.export(to=tmp_path / "own.jsonl")
    assert (tmp_path / "copy.jsonl").read_bytes() == (tmp_path / "own.jsonl").read_bytes()


def test_one_study_takes_the_collections_it_searched(original, workspace, tmp_path):
    original.export(to=tmp_path / "b.parquet", study="b")
    assert set(pl.read_parquet(tmp_path / "b.parquet")["collection"].drop_nulls()) == {"shared"}
    workspace.import_files(tmp_path / "b.parquet")
    assert results(workspace) == results(original, "b")


def test_json_lines_are_plain_records(original, tmp_path):
    original.export(to=tmp_path / "log.jsonl.gz")
    records = [json.loads(line) for line in gzip.decompress((tmp_path / "log.jsonl.gz").read_bytes()).splitlines()]
    assert not any(None in record.values() for record in records)
    [query] = [record for record in records if record.get("session_id") == "odd" and record["type"] == "query"]
    assert query["attributes"] == {"rank": 3, "deep": {"a": [1.5, None]}}
    assert query["text"] == 'a,"rank":null \\ \n\u2028 é😀\x00'
    assert (query["timestamp"], query["results"]) == ("2023-11-14T22:13:20.000123Z", [])


def test_the_duckdb_tables_are_documented_and_agree_with_replay(original, tmp_path):
    original.export(to=tmp_path / "log.duckdb")
    with duckdb.connect(tmp_path / "log.duckdb", read_only=True) as file:

        def rows(sql):
            return file.execute(sql).fetchall()

        assert rows("SELECT column_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL") == []
        columns = ["study", "session_id", "user_id", "events", "searches"]
        assert set(rows(f"SELECT {', '.join(columns)} FROM sessions")) == set(
            original.sessions().select(columns).rows()
        )
        state = original.replay("a1")
        judged = state.judgements.select("doc_id", "degree").rows()
        assert rows("SELECT doc_id, degree FROM judgements WHERE session_id = 'a1'") == judged != []
        terms = rows("SELECT term FROM episodes WHERE session_id = 'a1' AND NOT removed")
        assert [term for (term,) in terms] == state.query_terms != []
    assert [path.name for path in tmp_path.iterdir()] == ["log.duckdb"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_empty_log_goes_out_and_back(workspace, tmp_path, suffix):
    workspace.export(to=tmp_path / f"log.{suffix}")
    assert workspace.import_files(tmp_path / f"log.{suffix}") == {"accepted": 0, "duplicates": 0, "rejected": 0}


def test_pseudonyms_are_stable_and_keep_people_apart(original, workspace, tmp_path):
    for name in ("one", "two"):
        original.export(to=tmp_path / f"{name}.jsonl", pseudonymise=True)
    original.export(to=tmp_path / "plain.jsonl")
    one, two, plain = ((tmp_path / f"{name}.jsonl").read_text() for name in ("one", "two", "plain"))
    assert one == two
    assert "person-" not in one and "device" not in one
    ids = [{json.loads(line).get("event_id") for line in text.rstrip().split("\n")} - {None} for text in (one, plain)]
    assert not ids[0] & ids[1]
    workspace.import_files(tmp_path / "one.jsonl")
    people = [
        sorted(store.sessions().group_by("study", "user_id").agg(pl.sum("events", "searches")).drop("user_id").rows())
        for store in (original, workspace)
    ]
    assert people[0] == people[1]
    assert workspace.sessions()["user_id"].drop_nulls().n_unique() == 6


def test_an_export_during_ingestion_holds_whole_requests(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "PAGE_BYTES", 30_000)
    stop = threading.Event()

    def request(number):
        workspace.append([{"type": "custom", "name": "x", "session_id": number, "timestamp": at} for at in range(50)])

    def ingest():
        for number in range(10, 400):
            if not stop.is_set():
                request(number)

    for number in range(10):
        request(number)
    (writer := threading.Thread(target=ingest)).start()
    workspace.export(to=tmp_path / "log.duckdb")
    stop.set()
    writer.join()
    with duckdb.connect(tmp_path / "log.duckdb") as file:
        sessions = file.execute("SELECT session_id::INT, events FROM sessions ORDER BY 1").fetchall()
        assert file.execute("SELECT count(*) FROM records").fetchall() == [(50 * len(sessions),)]
    assert sessions == [(number, 50) for number in range(len(sessions))]
    assert 10 <= len(sessions) < workspace.sessions().height


def test_an_erasure_meanwhile_fails_the_export_and_spares_the_last_one(workspace, tmp_path, monkeypatch):
    load(workspace, mixed_log())
    (file := tmp_path / "log.jsonl").write_text("yesterday")
    plan = workspace.export_plan()
    workspace.forget(session="a1")
    monkeypatch.setattr(workspace, "export_plan", lambda study: plan)
    with pytest.raises(OstensiveError, match="erased from the log while"):
        workspace.export(to=file)
    assert file.read_text() == "yesterday"


def test_bad_targets_and_files_are_named(original, tmp_path):
    for to, message in [
        (tmp_path / "log.txt", "ending in .jsonl"),
        (tmp_path / "none" / "log.jsonl", "no folder"),
        (original.directory / "log.duckdb", "in the data directory"),
    ]:
        with pytest.raises(OstensiveError, match=message):
            original.export(to=to)
    with duckdb.connect(tmp_path / "other.duckdb") as other:
        other.execute("CREATE VIEW records AS SELECT 'query' AS type")
    with pytest.raises(OstensiveError, match="other.duckdb: .*no table"):
        original.import_files(tmp_path / "other.duckdb")


def test_rejected_records_are_exported_mended_and_sent_again(cli, tmp_path):
    good = '{"type":"judgement","session_id":"s","timestamp":1700000000,"doc_id":"d%d","grade":%s}'
    (tmp_path / "log.jsonl").write_text("\n".join([good % (1, 5), good % (2, '"high"'), (good % (3, 4))[:-1]]))
    cli("import", tmp_path / "log.jsonl", "--study", "pilot", status=1)
    lines = cli("export", "--rejected", "--to", "-").stdout.splitlines()
    (tmp_path / "mended.jsonl").write_text(lines[0].replace('"high"', "9") + "\n" + lines[1] + "}\n")
    cli("import", tmp_path / "mended.jsonl")
    cli("forget", "--rejected", "--yes")
    with connect(tmp_path / "data") as workspace:
        assert workspace.sessions().select("study", "judgements").rows() == [("pilot", 3)]
        assert workspace.rejected().is_empty()


def test_pseudonyms_cover_a_participants_credential(workspace, tmp_path):
    event = {"type": "session_started", "timestamp": 1_700_000_000}
    own = {"session_id": "p001-1", "user_id": "p001", "log_writer": "key:participant:p001"}
    lines = [json.dumps(event | own), json.dumps(event | {"session_id": "other"})]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    workspace.import_files(tmp_path / "in.jsonl")
    workspace.export(to=tmp_path / "out.jsonl", pseudonymise=True)
    assert "p001" not in (tmp_path / "out.jsonl").read_text()
    first, second = pl.read_ndjson(tmp_path / "out.jsonl")["log_writer"]
    assert first.startswith("key:") and second == "import"


def test_a_study_named_after_a_file_keeps_its_name_through_an_export(workspace, tmp_path):
    workspace.append([{"type": "session_started", "session_id": "s", "timestamp": 1}], study="e\u0301tude ")
    workspace.export(to=tmp_path / "out.jsonl")
    assert workspace.import_files(tmp_path / "out.jsonl") == {"accepted": 0, "duplicates": 1, "rejected": 0}
