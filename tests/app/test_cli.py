import csv
import io
import json
import subprocess
import sys

import polars as pl
import pytest
from ostensive.engine import NotFound, OstensiveError

from tests.needs import CASES

FIGURE_1 = {
    "f4": {"telescope": 6.845728, "mirror": 1.470386, "orbit": 1.470386},
    "partial": {"telescope": 5.190781, "mirror": 1.481834, "orbit": 1.232647},
    "ostensive": {"telescope": 1, "orbit": 30 / 72, "mirror": 12 / 72},
    "f4po": {"telescope": 5.190781, "orbit": 0.513603, "mirror": 0.246972},
}


@pytest.fixture
def cases(workspace):
    for name in ("figure-1.jsonl", "retention.jsonl"):
        workspace.append(map(json.loads, (CASES / name).read_text().splitlines()))
    return workspace


@pytest.mark.parametrize("ranker", FIGURE_1)
def test_the_papers_figure_1(cases, cli, ranker):
    in_python = cases.terms("figure-1", ranker=ranker).to_dicts()
    for rows in (in_python, json.loads(cli("terms", "figure-1", "--ranker", ranker, "--output", "json").stdout)):
        assert [row["term"] for row in rows] == list(FIGURE_1[ranker])
        assert [row["score"] for row in rows] == pytest.approx(list(FIGURE_1[ranker].values()), abs=1e-6)


def test_replay_and_saving_a_result(cases, cli, tmp_path):
    state = json.loads(cli("replay", "ferries", "--at", 3, "--output", "json").stdout)
    assert (state["iteration"], state["query_terms"]) == (2, ["ferry", "safety", "capsize", "baltic"])
    assert cli("terms", "--all", "--to", tmp_path / "terms.parquet").stdout == ""
    assert pl.read_parquet(tmp_path / "terms.parquet").equals(cases.terms(all=True))
    assert "No such file or directory" in cli("sessions", "--to", tmp_path / "absent" / "a.csv", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"session": "figure1"}, "Did you mean 'figure-1'"),
        ({"session": "figure-1", "ranker": "f5"}, "f4po"),
        ({"session": "figure-1", "ranker": "f4(smooth=1)"}, "smoothing"),
        ({"session": "figure-1", "evidence": "click"}, "Did you mean 'clicks'"),
        ({"session": "figure-1", "study": "defualt"}, "Did you mean 'default'"),
    ],
)
def test_an_unknown_name_is_answered_with_the_valid_ones(cases, arguments, advice):
    with pytest.raises(NotFound, match=advice):
        cases.terms(**arguments)


def test_studies_are_never_pooled(cases):
    cases.append({"type": "query", "text": "x", "session_id": "ferries", "timestamp": 1, "study": "pilot"})
    for request in (lambda: cases.replay("ferries"), lambda: cases.terms(all=True)):
        with pytest.raises(OstensiveError, match="default, pilot"):
            request()
    assert cases.replay("figure-1").study == "default"
    assert cases.replay("ferries", study="pilot").events == 1


def test_logged_text_is_inert_in_a_terminal_and_in_a_spreadsheet(workspace, cli):
    event = {"type": "custom", "name": "n", "session_id": "=cmd|x", "timestamp": 1, "user_id": "\x1b[2J", "task": "-1"}
    workspace.append([event, event | {"user_id": "other"}])
    table = cli("sessions")
    assert "\\x1b[2J" in table.stdout
    assert "disagree" in table.stderr
    [row] = csv.DictReader(io.StringIO(cli("sessions", "--output", "csv").stdout))
    assert (row["session_id"], row["task"]) == ("'=cmd|x", "-1")


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from ostensive.app.cli import build; build(); "
        "print(*{'polars', 'duckdb', 'numpy', 'pydantic', 'streamlit', 'fastapi', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
