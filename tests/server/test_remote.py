"""`connect` and the CLI give the same results through a server as without one."""

import json
import logging
from datetime import UTC, date, datetime

import polars as pl
import pytest
from ostensive.app import connect
from ostensive.engine import NotFound, OstensiveError
from ostensive.engine.intake.batch import JsonLines, Records, Table
from ostensive.engine.results import Result
from ostensive.ingest.http.wire import encode, messages
from ostensive.schemas.records import Query
from polars.testing import assert_frame_equal

from tests.server.records import documents, judgement, query


@pytest.fixture(params=["directory", "url"])
def remote(request, server):
    with connect(server.directory if request.param == "directory" else server.link) as connection:
        yield connection


def batches():
    click = {"type": "click", "session_id": "s", "timestamp": "2023-11-15 01:00:00", "doc_id": "b"}
    yield Records([query(), click, {"type": "query"}, object, *documents()], "objects")
    yield JsonLines(json.dumps(click).encode() + b"\n{oops\n", "lines", 40)
    yield Table(pl.DataFrame([judgement(), judgement(doc_id=None)]), "table", range(7, 9))
    yield Records(
        [
            Query(session_id="s", timestamp=datetime(2023, 11, 15, 3, tzinfo=UTC), text="moss", results=[]),
            query(timestamp=datetime(2023, 11, 15, 6), colour={"r": [1, 2.5]}),
            {"type": "document", "doc_id": "a", "text": "lighthouse keeper"},
        ],
        "more",
    )


def test_a_streamed_append_is_one_file(remote, workspace, study):
    ours, theirs = (each.append(batches(), study=study, timezone="Europe/Helsinki") for each in (remote, workspace))
    assert ours == theirs == {"accepted": 10, "duplicates": 1, "rejected": 4}
    assert ours.rejections == theirs.rejections
    assert_frame_equal(remote.events("s", study=study), workspace.events("s", study=study))
    assert_frame_equal(remote.sessions(study=study), workspace.sessions(study=study))
    assert_frame_equal(*(each.terms("s", study=study).drop("basis") for each in (remote, workspace)))
    assert "lighthouse" in remote.terms("s", study=study)["term"]
    assert remote.replay("s", study=study).query_terms == workspace.replay("s", study=study).query_terms
    assert remote.append(batches(), study=study, timezone="Europe/Helsinki").accepted == 0


def test_a_reader_that_fails_keeps_what_it_read(remote, study):
    def failing():
        yield Records([query()], "first")
        raise OstensiveError("the file ends early")

    with pytest.raises(OstensiveError, match="ends early"):
        remote.append(failing(), study=study)
    assert remote.sessions(study=study)["events"].to_list() == [1]


def test_notes_and_errors_travel(remote, study, caplog):
    remote.append(query("alpha"), study=study)
    with caplog.at_level(logging.WARNING, "ostensive"):
        assert remote.terms("alpha", study=study).is_empty()
    assert "No document counts as relevant" in caplog.text
    with pytest.raises(NotFound, match="Did you mean 'alpha'"):
        remote.replay("alphas", study=study)
    with pytest.raises(TypeError, match="colour"):
        remote.sessions(colour=1)


def test_the_cli_imports_through_the_server(server, cli, tmp_path, study):
    path = tmp_path / "log.jsonl"
    path.write_text("\n".join(map(json.dumps, [*documents(), query("a/b"), judgement("a/b"), {"type": "clik"}])))
    done = cli("import", path, "--data", server.directory, "--study", study, "--output", "json", status=1)
    assert json.loads(done.stdout) == {"accepted": 6, "duplicates": 0, "rejected": 1}
    assert "line 7" in done.stderr
    printed = cli("terms", "a/b", "--data", server.directory, "--study", study, "--output", "json").stdout
    answered = server.client().get("/api/v1/sessions/a%2Fb/terms", params={"study": study})
    assert answered.json() == json.loads(printed)
    assert {row["term"] for row in answered.json()} == {"harbour", "boats", "river"}


def test_a_url_needs_the_admin_key(server, monkeypatch):
    monkeypatch.delenv("OSTENSIVE_ADMIN_KEY", raising=False)
    with pytest.raises(OstensiveError, match="OSTENSIVE_ADMIN_KEY"):
        connect(server.url)
    for key, message in (("wrong", "not known"), (server.write_key, "needs the admin key")):
        with connect(server.url, key) as connection, pytest.raises(OstensiveError, match=message):
            connection.studies()


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_values_survive_any_chunking(size):
    frame = pl.DataFrame({"b": [b"\x00", None], "t": [datetime(2020, 1, 1, tzinfo=UTC), None], "l": [["x"], []]})
    frame = frame.with_columns(
        e=pl.Series(["a", "b"], dtype=pl.Enum(["b", "a"])), u=pl.Series([2**64 - 1, 0], dtype=pl.UInt64)
    )
    plain = {"list": ["list", 1], 2: (date(2020, 1, 2), None, b"", float("inf")), "r": range(3, 9)}
    data = b"".join(encode(Result(frame=frame, empty=frame.clear())) + encode(plain))
    first, second = messages(data[start : start + size] for start in range(0, len(data), size))
    assert_frame_equal(first.frame, frame)
    assert_frame_equal(first.empty, frame.clear())
    assert second == plain
    with pytest.raises(OstensiveError, match="cut short"):
        list(messages(iter([data[:-1]])))
