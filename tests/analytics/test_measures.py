from collections import Counter, defaultdict
from statistics import fmean, stdev

import polars as pl
import pytest
from ostensive.engine.notes import listening

from tests.analytics import plain
from tests.analytics.plain import clicked, judged, rated, searched, session
from tests.sessions import document_records, send_in_disorder


@pytest.mark.parametrize("seed", range(2))
def test_measures_and_their_means_equal_the_plain_reading(workspace, seed):
    rng, logs = plain.random_study(seed)
    send_in_disorder(rng, workspace, plain.everything(logs))
    expected = {name: plain.measures(records) for name, records in logs.items()}
    for row in workspace.session_measures().to_dicts():
        wanted = expected[row["session_id"]]
        assert {name: row[name] for name in wanted} == pytest.approx(wanted)
    names = ["satisfaction", "duration", "relevant_per_retrieved"]
    summary = workspace.summarise(names, by=["condition", "device.kind"])
    assert summary.height >= 16
    for row in summary.to_dicts():
        people, parts = defaultdict(list), Counter()
        for name, (first, *_) in logs.items():
            in_group = (first["condition"], first["attributes"]["device"]["kind"]) == (
                row["condition"],
                row["device.kind"],
            )
            if in_group and (value := expected[name][row["measure"]]) is not None:
                people[first.get("user_id", name)].append(value)
                parts.update({part: expected[name][part] or 0 for part in ("relevant", "retrieved")})
        means, values = [fmean(each) for each in people.values()], sum(people.values(), [])
        assert (row["people"], row["sessions"]) == (len(means), len(values))
        assert (row["mean"], row["session_mean"]) == pytest.approx((fmean(means), fmean(values)))
        assert row["sd"] == (pytest.approx(stdev(means)) if len(means) > 1 else None)
        is_ratio = row["measure"] == "relevant_per_retrieved"
        assert row["pooled"] == (pytest.approx(parts["relevant"] / parts["retrieved"]) if is_ratio else None)


def test_what_a_study_does_not_log_is_null(workspace):
    workspace.append(session("a", "ferry") + session("b", "ferry", "cargo"))
    names = ["clicks", "viewed", "relevant", "retrieved", "abandoned", "suggestion_terms_added", "system_terms_added"]
    assert set(workspace.session_measures(names)[names].rows()) == {(None,) * 7}
    assert workspace.overview().clicks is None
    assert "does not log" in workspace.compare("relevant").warnings[0]
    workspace.append(session("c", "hull", clicked("d")))
    assert workspace.session_measures(["viewed"])["viewed"].to_list() == [0, 0, 1]
    assert workspace.summarise(["abandoned"])["mean"].to_list() == pytest.approx([2 / 3])


def test_times_that_are_not_real(workspace):
    steps = ("ferry", clicked("d"))
    workspace.append(
        session("none", *steps, log_clock="none")
        + session("relative", *steps, log_clock="relative")
        + session("real", *steps)
        + session("real", rated(4), log_clock="none", start=86_400)
    )
    rows = workspace.session_measures(["duration", "time_to_first_click"]).sort("session_id")
    assert rows["duration", "time_to_first_click"].rows() == [(None, None), (60, 60), (60, 60)]
    assert workspace.find_sessions(where=["date>=1970-01-01"]).sessions["session_id"].to_list() == ["real"]
    assert workspace.overview().days["sessions"].to_list() == [1]
    assert workspace.health().trend["searches"].to_list() == [1]


def test_practice_is_left_out_and_simulation_is_declared(workspace):
    workspace.append(
        session("warm-up", {"type": "session_started", "practice": True}, "cargo hull", rated(1))
        + session("run", {"type": "session_started", "simulated": True}, "ferry", rated(5))
    )
    notes = []
    with listening(notes.append):
        assert workspace.retention()["added", "sessions", "simulated"].rows() == [(1, 1, True)]
    assert notes == ["These sessions are simulated."]
    assert workspace.compare("satisfaction").groups["mean"].to_list() == [5]
    practice = workspace.compare("satisfaction", where=["practice=true"])
    assert (practice.groups["mean"].to_list(), practice.simulated) == ([1], False)


def test_a_rating_may_have_any_name(workspace):
    items = ["duration", "task", "started", "^.*$", "a>=b", "stream"]
    workspace.append(session("s", *(rated(value, item) for value, item in enumerate(items))))
    names = workspace.facets().ratings
    assert sorted(workspace.summarise(names)["mean"]) == list(range(6))
    assert workspace.find_sessions(where=['"a>=b"=4', "rating.duration=0", "duration=300"]).total == 1
    assert workspace.session_measures()["^.*$"].to_list() == [3]


def test_the_papers_tables(workspace):
    shown = {"type": "terms_suggested", "terms": ["deck", "hull"]}
    viewed = [clicked("c"), clicked("d"), judged("c", 8)]
    workspace.append(
        session("1", searched("ferry", "a b"), clicked("a"), judged("a", 4), shown, searched("ferry deck", "c d e f"),
                *viewed, rated(4, "term_usefulness"), condition="x", task="2")
        + session("2", searched("ferry", "a"), searched("ferry cargo", "c"), clicked("c"), judged("c", 2), "ferry",
                  rated(1, "term_usefulness"), condition="x", task="10")
        + session("3", "ferry", shown, {"type": "term_added", "term": "bow", "source": "system"},
                  {"type": "feedback", "results": ["c", "d"]}, *viewed, rated(2, "term_usefulness"),
                  condition="y", task="2")
    )  # fmt: skip
    tables = {number: workspace.paper_table(number).table for number in range(2, 9)}
    assert tables[2].columns == ["condition", "measure", "task 2", "task 10", "all tasks"]
    assert tables[2].drop("measure").rows() == [("x", 1 / 4, 1, 2 / 5), ("y", 1 / 2, None, 1 / 2)]
    assert tables[3].drop("measure").rows() == [("x", 1 / 2, 1, 2 / 3), ("y", 1 / 2, None, 1 / 2)]
    assert tables[4]["condition x"].to_list() == pytest.approx([1.5, 0, 2, 4, 5 / 6, 1.5])
    assert tables[5].drop("measure").rows() == [(0.5, 0), (0, 1), (0.5, 0), (0, 0)]
    assert tables[6].filter(condition="x")["task 2", "task 10"].rows() == [(0, 1), (1, 0), (0, 1), (0, 0)]
    assert tables[7]["all tasks"].to_list() == [2, 6, 1, 8]
    assert tables[8]["all tasks"].to_list() == [4, 2]


def test_table_9_is_the_mean_overlap_of_the_two_rankings(workspace):
    rng, logs = plain.random_study(9, sessions=12)
    words = [f"w{number}x" for number in range(80)]
    texts = {f"d{number}": " ".join(rng.sample(words, 25)) for number in range(14)}
    workspace.append(document_records(texts) + plain.everything(logs))
    shared = defaultdict(list)
    for name, records in logs.items():
        first, second = (set(workspace.terms(name, ranker=ranker)["term"]) for ranker in ("f4", "f4po"))
        for column in (f"task {records[0]['task']}", "all tasks") if first else ():
            shared[column].append(len(first & second))
    found = workspace.paper_table(9).table.row(by_predicate=pl.col("measure") == "shared_terms", named=True)
    assert {column: found[column] for column in shared} == pytest.approx({k: fmean(v) for k, v in shared.items()})
    assert found["all tasks"] < 20


def test_a_papers_table_says_what_it_holds(workspace):
    workspace.append(session("a", "ferry", rated(2), condition="none") + session("b", "ferry", rated(4)))
    found = workspace.paper_table(8, rating="satisfaction")
    assert found.title == "Table 8. Rating for satisfaction, mean per session"
    assert found.table["condition", "all tasks"].rows() == [("none", 2), ("(none)", 4)]


def test_two_names_for_one_field_split_once(workspace):
    workspace.append(session("a", "ferry", user_id="u"))
    assert workspace.summarise("searches", by=["user", "user_id"])["user", "mean"].rows() == [("u", 1)]
