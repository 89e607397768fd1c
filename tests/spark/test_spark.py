"""Spark, with two executor processes on loopback, against one store that was sent the same records."""

import json
import os
import re
import sys
from contextlib import nullcontext
from importlib.util import find_spec

import polars as pl
import pytest
from click.testing import CliRunner
from ostensive.app import connect
from ostensive.app.cli import build
from ostensive.engine import OstensiveError
from polars.testing import assert_frame_equal

from tests.needs import missing, program
from tests.sessions import START
from tests.spark.servers import ERASED, fill

CLUSTER = {
    "spark.driver.memory": "512m",
    "spark.executor.memory": "512m",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "Asia/Tokyo",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "200",
}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    program("java")
    if not find_spec("pyspark"):
        missing("needs pyspark, from the extra `spark`")
    from ostensive.app.spark.cluster import session_on

    with pytest.MonkeyPatch.context() as patch:
        scratch = tmp_path_factory.mktemp("cluster")
        for name, value in {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}.items():
            patch.setenv(name, value)
        with session_on("local-cluster[2,1,512]", CLUSTER | {"spark.local.dir": str(scratch)}) as session:
            yield session


@pytest.fixture(scope="module")
def analyse(spark):
    from ostensive.app.spark.job import analyse

    return lambda *arguments, **named: analyse(spark, *arguments, **named)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    # Spark would take this name for a pattern, and pass over the first export's.
    (path := tmp_path_factory.mktemp("spark") / "day [1]").mkdir()
    return path


@pytest.fixture(scope="module")
def exports(home):
    paths = [home / "_first.parquet", home / "second.parquet"]
    with connect(home / "single") as single, connect(home / "a") as first, connect(home / "b") as second:
        fill(single, first, second)
        assert ERASED in second.sessions()["user_id"]
        for server, path in zip((first, second), paths, strict=True):
            server.export(to=path)
    return paths


@pytest.fixture(scope="module")
def single(home, exports):
    with connect(home / "single") as workspace:
        yield workspace


@pytest.fixture(scope="module")
def summary(analyse, home, exports):
    return analyse(exports[::-1], home / "results", partitions=5)


@pytest.fixture(scope="module")
def results(home, summary):
    return connect(home / "results")


def assert_same(found, expected):
    if isinstance(expected, pl.DataFrame):
        assert_frame_equal(found, expected, rel_tol=1e-9, abs_tol=1e-12)
    elif isinstance(expected, dict):
        assert list(found) == list(expected)
        for name in expected:
            assert_same(found[name], expected[name])
    else:
        assert found == (pytest.approx(expected, rel=1e-9, nan_ok=True) if isinstance(expected, float) else expected)


def rankings(folder, study):
    rows = pl.concat(pl.read_parquet(path, glob=False) for path in (folder / "terms").iterdir())
    return rows.filter(study=study).drop("study").sort("session_id", "rank")


def test_split_copied_erased_and_derived_sessions_are_those_of_one_store(summary, results, single):
    expected = single.sessions()
    assert_same(results.sessions(), expected)
    assert_same(results.studies(), single.studies())
    assert (summary.sessions, summary.rejected) == (expected.height, 0)
    assert summary.left_out > 100
    assert expected["session_id"].str.contains("@").sum() > 30
    assert len(list((results.directory / "sessions").iterdir())) == 5


@pytest.mark.parametrize("study", ["lab", "web"])
def test_rankings_use_the_latest_documents_of_any_server(results, single, study):
    expected = single.terms(all=True, study=study).drop("basis")
    assert expected["session_id"].n_unique() > 15
    assert_same(rankings(results.directory, study), expected)


@pytest.mark.parametrize("study", ["lab", "web"])
@pytest.mark.parametrize(
    "name", ["session_measures", "retention", "survival", "retained_terms", "uptake", "reformulations", "health"]
)
def test_statistics_equal_those_of_one_store(results, single, name, study):
    assert_same(getattr(results, name)(study=study), getattr(single, name)(study=study))


@pytest.mark.parametrize(
    "asked", [{}, {"by": "device", "test": "rank"}, {"where": ["term=ferry", "searches>3"]}], ids=str
)
def test_comparisons_equal_those_of_one_store(results, single, asked):
    expected = single.compare("satisfaction", study="lab", **asked)
    assert expected.tests["p"].drop_nulls().len()
    assert_same(results.compare("satisfaction", study="lab", **asked), expected)


def test_the_report_reads_as_that_of_one_store(results, single, tmp_path):
    def words(workspace):
        workspace.report(to=tmp_path / "report.html", study="lab")
        return re.sub(r'"data:[^"]*"', "", (tmp_path / "report.html").read_text(encoding="utf-8"))

    found = words(results)
    assert "Table 9. Overlap" in found
    assert found == words(single)


def test_the_ordinary_commands_take_the_folder(results, single, cli):
    done = cli("compare", "satisfaction", "--study", "lab", "--output", "json", "--data", results.directory)
    expected = single.compare("satisfaction", study="lab").tests["p"].to_list()
    assert [test["p"] for test in json.loads(done.stdout)["tests"]] == pytest.approx(expected)
    assert "needs a data directory" in cli("serve", "--port", 0, "--data", results.directory, status=1).stderr


def test_what_needs_the_events_is_refused(results):
    before = sorted(results.directory.iterdir())
    for ask in (
        lambda: results.replay("s1", study="lab"),
        lambda: results.terms(all=True, study="lab"),
        lambda: results.forget(user="p1"),
        lambda: results.append({"type": "query", "session_id": "s", "timestamp": START, "text": "a"}),
    ):
        with pytest.raises(OstensiveError, match="needs the events"):
            ask()
    assert sorted(results.directory.iterdir()) == before


def test_the_command_with_an_own_ranker_and_an_erased_position_zero(spark, tmp_path, monkeypatch):
    from ostensive.app.spark import cluster
    from ostensive.engine.feedback import own, rankers

    monkeypatch.setattr(cluster, "session_on", lambda *_: nullcontext(spark))
    monkeypatch.setattr(rankers.ranker, "formulas", dict(rankers.ranker.formulas))
    monkeypatch.setattr(own, "OWN", set())
    (tmp_path / "plugin.py").write_text(
        "import os\nfrom ostensive.engine.feedback import register_ranker\n"
        "@register_ranker\ndef process(counts):\n    return counts.n * 0 + os.getpid()\n"
    )
    query = {"type": "query", "timestamp": START, "text": "ferry", "results": ["d", "e", "f"]}
    click = {"type": "click", "timestamp": START + 1, "doc_id": "d"}
    with connect(tmp_path / "a") as first, connect(tmp_path / "b") as second:
        for server in (first, second):
            server.append(click | {"session_id": "erased", "ordinal": 0})
        first.append([{"type": "document", "doc_id": "d", "text": "ferry"}])
        first.append(each | {"session_id": f"s{n}"} for n in range(8) for each in (query, click | {"ordinal": 2}))
        first.forget(session="erased")
        first.export(to=tmp_path / "a.parquet")
        second.export(to=tmp_path / "b.parquet")
        expected = first.session_measures()
    monkeypatch.chdir(tmp_path)
    arguments = "spark a.parquet b.parquet --to out --ranker process --plugin plugin.py --output json"
    done = CliRunner().invoke(build(), arguments.split(), catch_exceptions=False)
    assert json.loads(done.stdout) == {"sessions": 8, "records": 16, "left_out": 1, "rejected": 0}
    assert_same(connect("out").session_measures(), expected)
    processes = set(rankings(tmp_path / "out", "default")["score"])
    assert len(processes) == 2
    assert os.getpid() not in processes


def test_bad_requests_are_refused_and_leave_nothing(analyse, exports, tmp_path):
    (text := tmp_path / "text.parquet").write_text("type,session_id\n")
    pl.DataFrame({"type": ["query"]}).write_parquet(foreign := tmp_path / "foreign.parquet")
    for files, named, message in (
        (exports, {"ranker": "blend"}, "blend reads other sessions"),
        (exports, {"ranker": "f5"}, "There is no ranker"),
        (exports, {"partitions": 0}, "at least 1"),
        (exports, {"to": tmp_path}, "should be a new folder"),
        ([*exports, text], {}, "text.parquet cannot be read as Parquet"),
        ([foreign], {}, "foreign.parquet is not an export"),
        ([tmp_path / "absent.parquet"], {}, "absent.parquet is not a file"),
    ):
        with pytest.raises(OstensiveError, match=message):
            analyse(files, **{"to": tmp_path / "out"} | named)
    assert sorted(tmp_path.iterdir()) == [foreign, text]
