from collections import Counter

import numpy as np
import pytest
from scipy import stats

from tests import oracle
from tests.analytics import plain
from tests.analytics.plain import session


def test_counts_and_reformulations_equal_the_plain_reading(workspace):
    _, logs = plain.random_study(7)
    workspace.append(plain.everything(logs))
    counts, kinds = Counter(), Counter()
    for records in logs.values():
        state, condition = oracle.replay(records), records[0]["condition"]
        kinds.update((condition, search["kind"]) for search in plain.searches_in(records) if search["kind"])
        for episode in state.episodes:
            facts = {"added": True, "at_risk": state.at_risk(episode)} | {k: episode[k] for k in ("removed", "hidden")}
            counts.update((condition, episode["source"], name) for name, holds in facts.items() if holds)
    rows = workspace.retention(by="condition").unpivot(
        ["added", "removed", "at_risk", "hidden"], index=["condition", "source"]
    )
    assert {tuple(key): count for *key, count in rows.rows() if count} == counts
    rows = workspace.reformulations(by="condition")["condition", "kind", "searches"].rows()
    assert {tuple(key): count for *key, count in rows if count} == kinds


def test_hidden_terms_are_counted_but_have_no_rate(workspace):
    hidden = {"type": "term_added", "term": "deck", "source": "system", "hidden": True}
    workspace.append(session("s", "ferry", hidden, "ferry cargo", "ferry hull"))
    system = workspace.retention().filter(source="system")
    assert system["added", "hidden", "retained", "at_risk", "retention_rate"].rows() == [(1, 1, 1, 0, None)]
    assert "system" not in workspace.survival()["source"]


def test_survival_equals_scipy(workspace):
    rng, records, ended, censored = np.random.default_rng(4), [], [], []
    for number in range(60):
        further, lasts = rng.integers(0, 8), rng.geometric(0.3)
        later = [f"{'ferry' if step < lasts else ''} w{step}x" for step in range(1, further + 1)]
        records += session(f"s{number}", "ferry", *later)
        (ended if lasts <= further else censored).append(min(lasts, further))
    workspace.append(records)
    curve = workspace.survival().filter(source="initial")
    expected, steps = stats.ecdf(stats.CensoredData(ended, right=censored)).sf, curve["searches"].to_numpy()
    assert curve["survival"].to_numpy() == pytest.approx(expected.evaluate(steps))
    assert (curve["removed"].sum(), curve["censored"].sum()) == (len(ended), len(censored))
    with pytest.warns(RuntimeWarning):
        band = expected.confidence_interval(method="log-log")
    assert curve["low"][1:5].to_numpy() == pytest.approx(band.low.evaluate(steps[1:5]))
    assert curve["high"][1:5].to_numpy() == pytest.approx(band.high.evaluate(steps[1:5]))


def test_terms_kept_and_dropped_have_their_commonest_spelling(workspace):
    workspace.append(
        session("a", "ferry", "ferry decks hull", "ferry decks")
        + session("b", "ferry", "ferry decks hull", "ferry decks")
        + session("c", "ferry", "ferry deck", "ferry")
    )
    result = workspace.retained_terms()
    assert result.kept["term", "survived", "at_risk"].rows() == [("decks", 2, 3)]
    assert result.dropped["term", "removed"].rows() == [("hull", 2), ("decks", 1)]
    assert workspace.retained_terms(source="initial").kept["term"].to_list() == ["ferry"]


def test_uptake_by_position(workspace):
    def offered(*terms):
        return {"type": "terms_suggested", "terms": list(terms)}

    def picked(term):
        return {"type": "term_added", "term": term, "source": "suggestion"}

    workspace.append(
        session("a", "ferry", offered("deck", "hulls", "bow door"), "ferry hull", picked("bow door"), offered("crew"))
        + session("b", picked("crew"), offered("deck", "hull"), picked("deck"))
    )
    assert workspace.uptake()["position", "shown", "taken"].rows() == [(1, 3, 1), (2, 2, 1), (3, 1, 1)]
    assert workspace.summarise(["suggestion_uptake"])["pooled"].to_list() == [3 / 6]
