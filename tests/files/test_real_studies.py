"""Public studies import with the counts that their own files give."""

import csv
from collections import Counter, defaultdict
from statistics import mean

import pytest

from tests.files.reading import read
from tests.needs import ROOT, shared_data

MAPPINGS = ROOT / "examples" / "mappings"


def totals(workspace, *names):
    sessions = workspace.sessions()
    return [sessions.height, sessions["user_id"].drop_nulls().n_unique(), *(sessions[name].sum() for name in names)]


def imported_once(workspace, path, **options):
    first, second = workspace.import_files(path, **options), workspace.import_files(path, **options)
    assert (first.duplicates, first.rejected) == (0, 0)
    assert (second.accepted, second.duplicates, second.rejected) == (0, first.accepted, 0)


def test_thuir(workspace):
    path = shared_data("thuir-2016/search_logs.xml")
    imported_once(workspace, path)
    assert totals(workspace, "queries", "searches", "clicks") == [225, 25, 935, 916, 1512]
    records = read(path).records
    kinds = Counter((each["type"], "if_absent" in each or "query_id" in each) for each in records)
    assert (kinds["page", True], kinds["document", True], kinds["rating", True]) == (176, 6630, 935)
    assert Counter(each["grade"] for each in records if "grade" in each) == {1: 488, 2: 327, 3: 333, 4: 364}
    ratings = Counter(each["value"] for each in records if "value" in each and "query_id" not in each)
    assert ratings == {1: 1, 2: 8, 3: 31, 4: 115, 5: 70}


def test_trec(workspace):
    path = shared_data("trec-session-2013/sessiontrack2013.xml")
    imported_once(workspace, path)
    assert totals(workspace, "queries", "clicks", "judgements") == [133, 0, 401 + 87, 586, 0]
    records = read(path).records
    assert sum(each["type"] == "query" and "results" not in each for each in records) == 87
    assert sum("dwell_ms" in each for each in records) == 586 - 14
    assert sum("if_absent" in each for each in records) == 2739


def test_chiir(workspace):
    folder, mapping = shared_data("chiir-2024"), MAPPINGS / "chiir-2024.toml"
    imported_once(workspace, folder, mapping=mapping)
    assert totals(workspace, "judgements") == [327, 165, 5713]
    rated = [
        (each["session_id"], each.get("query_id"))
        for each in read(folder, mapping).records
        if each.get("item") == "satisfaction"
    ]
    assert (len(rated), len(set(rated))) == (1372, 1253)

    with (folder / "interface_feedback.csv").open(newline="") as file:
        latest = {
            row["serp_topic_annotation"]: row for row in sorted(csv.DictReader(file), key=lambda row: int(row["id"]))
        }
    answers = defaultdict(lambda: defaultdict(list))
    for row in latest.values():
        answers[row["interface_type"]][row["user"]].append(int(row["overall_satisfaction"]))
    expected = {layout: mean(map(mean, people.values())) for layout, people in answers.items()}
    groups = workspace.compare("overall_satisfaction").groups
    assert len(expected) == 5
    assert dict(groups.select("group", "mean").rows()) == pytest.approx(expected)


def test_lisp(workspace):
    path, mapping = shared_data("lisp-2026/anonymized_logfiles.zip"), MAPPINGS / "lisp-2026.toml"
    summary = workspace.import_files(path, mapping=mapping)
    assert (summary.duplicates, summary.rejected, summary.left_out) == (0, 0, 0)
    assert totals(workspace, "queries", "clicks", "judgements") == [122, 61, 413, 2865 - 148, 1616 - 37]
    records = read(path, mapping).records
    assert sum(len(each.get("results", ())) for each in records) == 40_753
    assert sum(each["type"] == "judgement_withdrawn" for each in records) == 37
