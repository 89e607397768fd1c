import json
from pathlib import Path

import polars as pl
import pytest

CASES = Path(__file__).parents[1] / "cases"
RETENTION = [("initial", 2, 1, 1, 2), ("user", 3, 1, 2, 2), ("suggestion", 1, 0, 1, 1), ("system", 3, 2, 1, 3)]


def test_retention(workspace, cli):
    cli("import", CASES / "retention.jsonl")
    for rows in (pl.DataFrame(json.loads(cli("retention", "--output", "json").stdout)), workspace.retention()):
        assert rows["source", "added", "removed", "retained", "at_risk"].rows() == RETENTION
        assert rows["retention_rate"].to_list() == pytest.approx([1 / 2, 1 / 2, 1, 1 / 3])
    assert "has no ratings" in cli("compare", "satisfaction", status=1).stderr


def test_satisfaction(workspace, cli):
    cli("import", CASES / "satisfaction.csv")
    printed, result = (
        json.loads(cli("compare", "satisfaction", "--output", "json").stdout),
        workspace.compare("satisfaction"),
    )
    for groups, [test] in ((printed["groups"], printed["tests"]), (result.groups.to_dicts(), result.tests.to_dicts())):
        assert [(each["group"], each["people"], each["sessions"], round(each["mean"], 4)) for each in groups] == [
            ("f4", 6, 18, 2.7222),
            ("f4po", 6, 18, 3.8333),
        ]
        assert (test["a"], test["b"], test["test"], test["df"]) == ("f4", "f4po", "paired t-test", 5)
        assert (round(test["statistic"], 4), round(test["p"], 5), round(test["p_holm"], 5)) == (
            -3.9528,
            0.01082,
            0.01082,
        )
    refusal = cli("compare", "satisfation", status=1).stderr
    assert "Did you mean 'satisfaction'" in refusal and "relevant_per_viewed" in refusal
