import gzip
import json
import os
import re
import subprocess
import sys
import time
import tomllib
import zipfile

import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError

from benchmarks import workloads
from tests.files.reading import saved
from tests.files.samples import CSV, JSONL, XML
from tests.needs import ROOT
from tests.serving import Server

LAB = ROOT / "examples" / "lab-study"


def test_a_bad_line_is_rejected_with_its_place_and_the_rest_are_stored(tmp_path, cli):
    path = saved(tmp_path / "log.csv", CSV.replace("crème brûlée", '"two\nlines"').replace("7.5", "high"))
    done = cli("import", path, "--output", "json", status=1)
    assert json.loads(done.stdout) == {"accepted": 3, "duplicates": 0, "rejected": 1}
    assert f"{path}, line 5: grade: 'high' should be a valid number" in done.stderr


def test_standard_input(cli, workspace):
    assert json.loads(cli("import", "-", "--study", "piped", "--output", "json", input=JSONL).stdout)["accepted"] == 4
    assert workspace.sessions()["study"].to_list() == ["piped", "piped"]


def test_folders_globs_archives_and_open_files(tmp_path, workspace):
    folder = tmp_path / "spring [1]"
    saved(folder / "README.md", "# Logs\n\nFrom the lab.\n"), saved(folder / ".hidden", "\0")
    with zipfile.ZipFile(saved(folder / "deep" / "logs.zip", ""), "w") as archive:
        archive.writestr("own.jsonl.gz", gzip.compress(JSONL.encode()))
        archive.writestr("sessions.xml", XML)
        archive.writestr("__MACOSX/._sessions.xml", "\0")
    assert workspace.import_files(folder) == {"accepted": 17, "duplicates": 0, "rejected": 0}
    assert sorted(workspace.sessions()["study"]) == ["default", "default", "spring [1]"]
    with saved(tmp_path / "b" / "log.csv", CSV).open("rb") as file:
        assert workspace.import_files([file, tmp_path / "b*" / "*.csv"]) == {
            "accepted": 0,
            "duplicates": 8,
            "rejected": 0,
        }


def test_a_missing_file_stops_the_import_and_a_broken_one_does_not(tmp_path, workspace):
    good, broken = saved(tmp_path / "good.jsonl", JSONL), saved(tmp_path / "cut.gz", gzip.compress(CSV.encode())[:-20])
    with pytest.raises(OstensiveError, match="absent.csv: there is no such file"):
        workspace.import_files([good, tmp_path / "absent.csv"])
    with pytest.raises(OstensiveError, match=r"(?s)cut.gz: cannot be unpacked.*accepted 4, duplicates 0"):
        workspace.import_files([broken, good])


def test_a_dry_run_tells_what_the_import_then_does(tmp_path, workspace):
    path = saved(tmp_path / "log.csv", (LAB / "log.csv").read_text().replace("somewhat", "fairly"))
    dry = workspace.import_files(path, mapping=LAB / "mapping.toml", dry_run=True)
    assert workspace.sessions().is_empty() and workspace.rejected().is_empty()
    assert dict(dry.types.rows()) == {"query": 4, "click": 4, "judgement": 3}
    assert (dry.sessions, dry.sample["timestamp"][0]) == (3, "2026-03-02T07:00:05Z")
    real = workspace.import_files(path, mapping=LAB / "mapping.toml")
    assert {name: dry[name] for name in real} == real == {"accepted": 11, "duplicates": 0, "rejected": 1, "left_out": 2}
    assert dry.rejections == real.rejections
    assert json.loads(real.rejections[0].record)["grade"] == "fairly"


def test_an_import_that_is_killed_is_completed_by_running_it_again(tmp_path, cli, workspace):
    count, data = 40_000, tmp_path / "data"
    # Without ids, and each line twice, so that what is a duplicate depends on counting repeats alike in both runs.
    lines = workloads.json_lines(workloads.events(count // 2).drop("event_id")).to_list()
    path = saved(tmp_path / "log.jsonl", "\n".join(lines * 2))
    in_small_steps = (
        "import ostensive.ingest.files.reading.lines as lines, ostensive.engine.intake.grouping as grouping; "
        "lines.BLOCK_BYTES, grouping.HELD_BYTES = 200_000, 0; import ostensive.app.cli as cli; cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", in_small_steps, "import", path, "--data", data]) as process:
        while process.poll() is None and sum(os.path.getsize(wal) for wal in data.glob("*.wal")) < 1_500_000:
            time.sleep(0.005)
        process.kill()
    summary = json.loads(cli("import", path, "--output", "json").stdout)
    assert 0 < summary["duplicates"] < count == summary["accepted"] + summary["duplicates"]
    assert workspace.sessions()["events"].sum() == count


def test_a_mapped_import_through_a_running_server(tmp_path):
    path = saved(tmp_path / "log.csv", (LAB / "log.csv").read_text().replace("somewhat", "fairly"))
    with Server(tmp_path / "served"), connect(tmp_path / "served") as remote:
        summary = remote.import_files(path, mapping=LAB / "mapping.toml")
        assert summary == {"accepted": 11, "duplicates": 0, "rejected": 1, "left_out": 2}
        assert remote.rejected().select("line", "field").rows() == [(8, "grade")]


def test_the_guide_walks_through_the_example_as_it_is():
    shown = "".join(re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "mappings.md").read_text(), re.DOTALL))
    assert tomllib.loads(shown) == tomllib.loads((LAB / "mapping.toml").read_text())
