"""Tests on people's means. A column of values has one row for each person, and NaN where they are not in the group."""

import warnings
from typing import Any

import numpy as np

from ..arrays import Array

Z_95 = 1.959963984540054

Outcome = dict[str, Any]

PAIRED, WELCH, OVERLAPPING = "paired t-test", "Welch's t-test", "partially overlapping samples t-test"
WILCOXON, MANN_WHITNEY = "Wilcoxon signed-rank test", "Mann-Whitney U test"
OVERLAPPING_RANKS = "partially overlapping samples t-test on ranks"


def varies(values: Array) -> bool:
    """Means of the same numbers can differ in their last digits, and a test would make much of that."""
    return len(values) > 1 and bool(np.ptp(values) > 1e-11 * np.abs(values).max())


def margin(error: Any, df: Any) -> Any:
    """Half the width of a 95% interval."""
    from scipy.special import stdtrit

    return stdtrit(df, 0.975) * error


def two_sided(statistic: Any, df: Any) -> Any:
    from scipy.special import stdtr

    return 2 * stdtr(df, -np.abs(statistic))


def holm(p: Array) -> Array:
    """NaN is no test. statsmodels' version gives the same, but runs the garbage collector on every call."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return corrected


def pair_test(first: Array, second: Array, ranks: bool = False) -> Outcome:
    """The test that suits the overlap between two groups. Differences are the first minus the second."""
    in_a, in_b = ~np.isnan(first), ~np.isnan(second)
    both = in_a & in_b
    a, b, shared = first[in_a], second[in_b], int(both.sum())
    design = 0 if shared == len(a) == len(b) else 1 if not shared else 2
    name = ((WILCOXON, MANN_WHITNEY, OVERLAPPING_RANKS) if ranks else (PAIRED, WELCH, OVERLAPPING))[design]
    found: Outcome = {"test": name, "people_a": len(a), "people_b": len(b), "people_both": shared}
    found["difference"] = a.mean() - b.mean()
    if min(len(a), len(b)) < 2:
        return found | {"reason": "A test needs at least two people in each group."}
    if design == 0:
        outcome = _paired(a, b, ranks)
    elif not varies(np.append(a, b)) if ranks else not (varies(a) or varies(b)):
        outcome = {"reason": "The values do not vary within either group."}
    elif design == 1:
        outcome = _independent(a, b, ranks)
    else:
        outcome = _overlapping_ranks(first, second) if ranks else _overlapping(first, second)
    if "error" in outcome:
        half = margin(outcome.pop("error"), outcome["df"])
        outcome |= {"low": found["difference"] - half, "high": found["difference"] + half}
    elif ranks and "p" in outcome:
        # Ranks say nothing about the size of a difference in means, so its interval is still the t-test's.
        means = pair_test(first, second)
        outcome |= {"low": means.get("low"), "high": means.get("high")}
    return found | outcome


def _paired(a: Array, b: Array, ranks: bool) -> Outcome:
    from scipy import stats

    differences = rounded(a - b, max(np.abs(a).max(), np.abs(b).max()))
    if not differences.any() or not (ranks or varies(differences)):
        return {"reason": "Every person's difference is the same, so there is no variation to test against."}
    if ranks:
        test: Any = stats.wilcoxon(differences)
        moved = differences[differences != 0]
        effect = np.average(np.sign(moved), weights=stats.rankdata(np.abs(moved)))
        return {"statistic": test.statistic, "p": test.pvalue, "effect": effect, "effect_size": "rank-biserial r"}
    test, spread = stats.ttest_rel(a, b), differences.std(ddof=1)
    effect = {"effect": differences.mean() / spread, "effect_size": "Cohen's dz"}
    return {"statistic": test.statistic, "df": test.df, "p": test.pvalue, "error": spread / len(a) ** 0.5} | effect


def rounded(values: Array, scale: float) -> Array:
    """Without the noise of arithmetic on numbers of this size, which would break ties between ranks."""
    return values.round(11 - int(np.log10(scale))) if 1e-200 < scale < 1e200 else values


def _cohens_d(a: Array, b: Array) -> Outcome:
    pooled = ((len(a) - 1) * a.var(ddof=1) + (len(b) - 1) * b.var(ddof=1)) / (len(a) + len(b) - 2)
    return {"effect": (a.mean() - b.mean()) / pooled**0.5, "effect_size": "Cohen's d"}


def _rank_biserial(u: float, a: Array, b: Array) -> Outcome:
    return {"effect": 2 * u / (len(a) * len(b)) - 1, "effect_size": "rank-biserial r"}


def _satterthwaite(*parts: tuple[float, int]) -> float:
    """The degrees of freedom of a sum of independent variances, each given with its own."""
    return sum(variance for variance, _ in parts) ** 2 / sum(variance**2 / df for variance, df in parts)


def _independent(a: Array, b: Array, ranks: bool) -> Outcome:
    from scipy import stats

    if ranks:
        test: Any = stats.mannwhitneyu(a, b)
        return {"statistic": test.statistic, "p": test.pvalue} | _rank_biserial(test.statistic, a, b)
    x, y = a.std(ddof=1), b.std(ddof=1)
    test = stats.ttest_ind_from_stats(a.mean(), x, len(a), b.mean(), y, len(b), equal_var=False)
    error = np.sqrt(x**2 / len(a) + y**2 / len(b))
    df = _satterthwaite((x**2 / len(a), len(a) - 1), (y**2 / len(b), len(b) - 1))
    return {"statistic": test.statistic, "df": df, "p": test.pvalue, "error": error} | _cohens_d(a, b)


def _overlapping(first: Array, second: Array) -> Outcome:
    """The difference of two means is a sum over three independent sets of people: in both groups, or in either alone.

    Their variances add, and Satterthwaite's formula gives the degrees of freedom. That is the paired test when
    everybody is in both groups, and Welch's when nobody is. Derrick's statistic for the same design rejects a true
    null well under 4% of the time when a small study's people differ a lot, which is the usual case.
    """
    both = ~np.isnan(first + second)
    a, b, shared = first[~np.isnan(first)], second[~np.isnan(second)], int(both.sum())
    paired = shared if shared > 1 else 0
    parts = [((len(each) - paired) * each.var(ddof=1) / len(each) ** 2, len(each) - 1) for each in (a, b)]
    if paired:
        parts.append((paired * np.var(first[both] / len(a) - second[both] / len(b), ddof=1), paired - 1))
    error, df = np.sqrt(sum(variance for variance, _ in parts)), _satterthwaite(*parts)
    statistic = (a.mean() - b.mean()) / error
    return {"statistic": statistic, "df": df, "p": two_sided(statistic, df), "error": error} | _cohens_d(a, b)


def _overlapping_ranks(first: Array, second: Array) -> Outcome:
    from scipy import stats

    first, second = np.split(stats.rankdata(np.append(first, second), nan_policy="omit"), 2)
    a, b = first[~np.isnan(first)], second[~np.isnan(second)]
    if not (varies(a) or varies(b)):
        return {"reason": "The values do not vary within either group."}
    outcome = _overlapping(first, second)
    del outcome["error"]
    return outcome | _rank_biserial(a.sum() - len(a) * (len(a) + 1) / 2, a, b)


def overall_test(columns: list[Array], p_holm: Array, ranks: bool) -> Outcome:
    """Whether three or more groups differ at all."""
    from scipy import stats

    samples = [column[~np.isnan(column)] for column in columns]
    groups_each = sum((~np.isnan(column)).astype(np.int32) for column in columns)
    people = np.count_nonzero(groups_each)
    if people == sum(map(len, samples)):
        name = "Kruskal-Wallis test" if ranks else "Welch's ANOVA"
        if varies(np.concatenate(samples)) if ranks else all(map(varies, samples)):
            test: Any = stats.kruskal(*samples) if ranks else stats.f_oneway(*samples, equal_var=False)
            found = {"test": name, "statistic": test.statistic, "df": len(samples) - 1, "p": test.pvalue}
            return found if ranks else found | {"df_error": _welch_error_df(samples)}
    elif all(len(sample) == people for sample in samples) and people > 1:
        table = np.column_stack(samples)
        if not ranks and (found := _repeated_measures(table)):
            return found
        if ranks and np.ptp(table, axis=1).any():
            with warnings.catch_warnings(action="ignore"):
                test = stats.friedmanchisquare(*samples)
            return {"test": "Friedman test", "statistic": test.statistic, "df": len(samples) - 1, "p": test.pvalue}
    # Holm's correction holds however the groups overlap, so its smallest p tests them all at once.
    name = "smallest Holm-corrected p"
    if np.isnan(p_holm).all():
        return {"test": name, "reason": "No two groups could be tested."}
    return {"test": name, "p": np.nanmin(p_holm)}


def _welch_error_df(samples: list[Array]) -> float:
    sizes = np.array([len(sample) for sample in samples])
    weights = sizes / [sample.var(ddof=1) for sample in samples]
    return (len(samples) ** 2 - 1) / (3 * np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1)))


def _repeated_measures(table: Array) -> Outcome | None:
    """In closed form, because statsmodels' AnovaRM builds a column for each person and has no sphericity correction."""
    from scipy import stats

    people, groups = table.shape
    within = table - table.mean(axis=1, keepdims=True)
    covariance = np.cov(within, rowvar=False)
    if np.trace(covariance) ** 0.5 <= 1e-11 * np.abs(table).max():
        return None
    statistic = people * np.sum(within.mean(axis=0) ** 2) / np.trace(covariance)
    df = min(np.trace(covariance) ** 2 / np.sum(covariance**2), groups - 1)
    found = {"statistic": statistic, "df": df, "df_error": df * (people - 1)}
    return found | {"test": "repeated-measures ANOVA (Greenhouse-Geisser)", "p": stats.f.sf(*found.values())}
