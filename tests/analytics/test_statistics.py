"""Every statistic against SciPy or statsmodels, given people's means that the test works out by itself."""

from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from ostensive.engine.analytics.comparison import compare_people, person_sums
from ostensive.engine.analytics.significance import _overlapping, pair_test
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from tests.analytics.plain import clicked, rated, session

DESIGNS = {
    "within": lambda person, groups: groups,
    "between": lambda person, groups: [groups[person % len(groups)]],
    "mixed": lambda person, groups: groups if person % 5 < 2 else [groups[person % len(groups)]],
}


def ratings(rng, design, groups, people=24):
    """Ratings from 1 to 5 with no effect of the group: people differ, and each has one to five sessions in a group."""
    cells = [(person, group) for person in range(people) for group in DESIGNS[design](person, groups)]
    sizes = rng.integers(1, 6, len(cells))
    person, group = (np.repeat(each, sizes) for each in zip(*cells, strict=True))
    value = np.clip(np.round(3 + rng.normal(0, 0.8, people)[person] + rng.normal(0, 0.8, len(person))), 1, 5)
    return pl.DataFrame({"person": person, "group": group, "value": value})


def load(workspace, design, groups):
    rows = ratings(np.random.default_rng(len(design)), design, list(groups))
    workspace.append([
        session(f"s{number}", rated(value), user_id=f"u{person}", condition=group)[0]
        for number, (person, group, value) in enumerate(rows.rows())
    ])  # fmt: skip
    return rows.to_pandas().pivot_table("value", "person", "group")


def same(found, expected):
    assert (found["statistic"], found["p"]) == pytest.approx((expected.statistic, expected.pvalue))


@pytest.mark.parametrize("design", ["within", "between"])
def test_pairs_equal_scipy(workspace, design):
    means = load(workspace, design, "abc")
    result, ranked = workspace.compare("satisfaction"), workspace.compare("satisfaction", test="rank")
    for found, by_rank, pair in zip(
        result.tests.to_dicts(), ranked.tests.to_dicts(), combinations("abc", 2), strict=True
    ):
        a, b = (means[group].dropna() for group in pair)
        expected = stats.ttest_rel(a, b) if design == "within" else stats.ttest_ind(a, b, equal_var=False)
        assert (found["a"], found["b"]) == pair
        same(found, expected)
        assert (found["df"], found["low"], found["high"]) == pytest.approx(
            (expected.df, *expected.confidence_interval())
        )
        size = len(a) if design == "within" else len(a) * len(b) / (len(a) + len(b))
        student = expected if design == "within" else stats.ttest_ind(a, b)
        assert found["effect"] == pytest.approx(student.statistic / size**0.5)
        same(by_rank, stats.wilcoxon((a - b).round(9)) if design == "within" else stats.mannwhitneyu(a, b))
    assert result.tests["p_holm"].to_list() == pytest.approx(multipletests(result.tests["p"], method="holm")[1])
    for group in result.groups.to_dicts():
        interval = stats.ttest_1samp(means[group["group"]].dropna(), 0).confidence_interval()
        assert (group["low"], group["high"]) == pytest.approx(interval)
    samples, overall = [means[group].dropna() for group in "abc"], result.overall.row(0, named=True)
    same(
        ranked.overall.row(0, named=True), (stats.friedmanchisquare if design == "within" else stats.kruskal)(*samples)
    )
    if design == "between":
        same(overall, expected := anova_oneway(samples, use_var="unequal"))
        assert overall["df_error"] == pytest.approx(expected.df[1])
    else:
        table = AnovaRM(means.stack().reset_index(name="value"), "value", "person", ["group"]).fit().anova_table
        contrasts = np.linalg.qr(np.array([[1, -1, 0], [0, 1, -1]]).T)[0]
        roots = np.linalg.eigvalsh(contrasts.T @ means.cov().to_numpy() @ contrasts)
        df, f = roots.sum() ** 2 / (roots**2).sum(), table["F Value"].iloc[0]
        assert (overall["statistic"], overall["p"]) == pytest.approx((f, stats.f.sf(f, df, df * 23)))


def test_the_test_for_overlapping_samples_has_the_other_two_as_its_limits():
    a, b = np.random.default_rng(1).normal(0, [[1], [3]], (2, 9))
    same(_overlapping(a, b), stats.ttest_rel(a, b))
    apart = np.append(a, np.full(6, np.nan)), np.append(np.full(9, np.nan), b[:6])
    same(_overlapping(*apart), stats.ttest_ind(a, b[:6], equal_var=False))


def test_a_mixed_design_uses_everybody(workspace):
    means = load(workspace, "mixed", "ab")
    [test] = workspace.compare("satisfaction").tests.to_dicts()
    assert test["test"] == "partially overlapping samples t-test"
    assert (test["people_a"], test["people_b"], test["people_both"]) == (*means.count(), len(means.dropna()))
    assert test["difference"] == pytest.approx(means["a"].mean() - means["b"].mean())


@pytest.mark.parametrize("design", DESIGNS)
def test_with_no_effect_about_one_test_in_twenty_rejects(design):
    rng, studies, people = np.random.default_rng(2002), 4000, 24
    # One long study is cut into many, so that its sums are taken once.
    sums = person_sums(ratings(rng, design, ["a", "b"], people * studies))
    means = sums.select("person", "group", mean=pl.col("value") / pl.col("n")).pivot("group", index="person")
    a, b = (means.sort("person")[group].to_numpy().reshape(studies, people) for group in "ab")
    p = np.array([pair_test(*pair)["p"] for pair in zip(a, b, strict=True)])
    assert compare_people(sums.filter(pl.col("person") < people)).tests["p"][0] == pytest.approx(p[0])
    assert 0.04 <= np.mean(p < 0.05) <= 0.06


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ([1, np.nan, np.nan], [np.nan, 2, 3], "at least two people"),
        ([0.1, 0.2, 0.3], [0.2, 0.3, 0.4], "difference is the same"),
        ([1, 1, np.nan, np.nan], [np.nan, np.nan, 2, 2], "do not vary"),
    ],
)
def test_too_little_data_gives_a_reason(a, b, reason):
    found = pair_test(np.array(a), np.array(b))
    assert reason in found["reason"] and "p" not in found


def test_warnings(workspace):
    def study(name, cells):
        return [
            session(f"s{number}", rated(number % 5), study=name, condition=condition, task=task)[0]
            for number, (condition, task) in enumerate(cells.split())
        ]

    workspace.append(study("fair", "a1 a2 b1 b2 " * 3) + study("skewed", "a1 a1 a1 a2 b2 b2 " * 3))
    assert workspace.compare("satisfaction", study="fair").warnings == []
    unbalanced, confounded = workspace.compare("satisfaction", study="skewed").warnings
    assert "from 6 to 12 people" in unbalanced
    assert f"V = {stats.contingency.association([[9, 3], [0, 6]]):.2f}" in confounded


def test_correlates_equal_scipy_and_statsmodels(workspace):
    rng = np.random.default_rng(5)
    rows = pd.DataFrame({"user": rng.integers(12, size=70), "clicks": rng.integers(6, size=70)})
    rows["rating"] = (rows.clicks / 2 + rng.normal(size=70)).round()
    workspace.append([
        record
        for number, (user, clicks, rating) in enumerate(rows.itertuples(index=False))
        for record in session(f"s{number}", *[clicked("d")] * clicks, rated(rating), user_id=f"u{user}")
    ])  # fmt: skip
    found = workspace.correlates().filter(measure="clicks").row(0, named=True)
    means = rows.groupby("user").mean()
    between, within = stats.pearsonr(means.clicks, means.rating), ols("rating ~ clicks + C(user)", rows).fit()
    assert [found[name] for name in ("r", "p", "low", "high")] == pytest.approx(
        [*between, *between.confidence_interval()]
    )
    t = within.tvalues["clicks"]
    assert found["r_within"] == pytest.approx(t / (t**2 + within.df_resid) ** 0.5)
    assert found["p_within"] == pytest.approx(within.pvalues["clicks"])


def test_distribution_counts_every_session_once(workspace):
    values = np.random.default_rng(3).integers(0, 900, 200)
    workspace.append([session(f"s{n}", rated(int(value)), condition="ab"[n % 2])[0] for n, value in enumerate(values)])
    result = workspace.distribution("satisfaction")
    assert result.bins["sessions"].sum() == result.people.height == 200
    for group, low, high, sessions, _ in result.bins.rows():
        assert sessions == sum(low <= value < high for value in values["ab".index(group) :: 2])


def test_labels_that_look_alike_are_pointed_out(workspace):
    labels = [("baseline", "p1"), ("Baseline.", "Ｐ1"), ("f4", "p1.0"), ("f4+", "p10")]
    workspace.append([session(user, rated(3), condition=condition, user_id=user)[0] for condition, user in labels])
    groups, users = workspace.compare("satisfaction").warnings
    assert "'Baseline.' and 'baseline'" in groups and "'p1' and 'Ｐ1'" in users
