"""Results that were kept and updated by difference equal those computed afresh."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import polars as pl
import pytest
from ostensive.app import connect
from ostensive.engine.analytics import sums, tallies
from ostensive.engine.analytics.searches import SEARCHED
from ostensive.engine.replay import kept
from polars.testing import assert_frame_equal

from tests.analytics import plain
from tests.analytics.plain import rated, session


def results(workspace):
    where = ["searches>2", "term!=radar"]
    return {
        "overview": workspace.overview(),
        "facets": workspace.facets(),
        "retention": workspace.retention(by="condition", where=where),
        "survival": workspace.survival(),
        "terms": workspace.retained_terms(top=4),
        "uptake": workspace.uptake(by="device.kind"),
        "compare": workspace.compare("relevant_per_retrieved", where=where),
        "summary": workspace.summarise(["duration", "custom.impression"], by="task"),
        "correlates": workspace.correlates("duration").sort("measure").drop("p", "p_within", "p_holm", "p_within_holm"),
        "health": workspace.health(top=5, where=["query~r"]),
        "found": workspace.find_sessions(sort="events", limit=7, offset=3),
    }


def assert_same(found, expected):
    if isinstance(expected, pl.DataFrame):
        assert_frame_equal(found, expected, abs_tol=1e-6)
    elif isinstance(expected, dict):
        for name in expected:
            assert_same(found[name], expected[name])
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


@pytest.mark.parametrize(("small", "derived"), [(2, False), (5_000, True)])
def test_late_events(workspace, tmp_path, monkeypatch, small, derived):
    monkeypatch.setattr(sums, "SMALL", small)
    monkeypatch.setattr(tallies, "REDONE_SESSIONS", 0)
    monkeypatch.setattr(kept, "UNSAVED_EVENTS", 20)
    monkeypatch.setattr(kept, "FOLLOWED_EVENTS", 150)
    rng, logs = plain.random_study(small, sessions=40)
    records = plain.everything(logs)
    for record in records:
        if rng.random() < 0.5:
            # A late event then moves its session to another person and group.
            record |= {"user_id": f"u{rng.randrange(9)}", "condition": rng.choice("abc")}
        if derived and record["type"] != "document":
            record |= {
                "client_id": record.pop("session_id"),
                "timestamp": 1_700_000_000 + record["timestamp"] % 1e4 * 40,
            }
    rng.shuffle(records)
    ends = [len(records) - left for left in (260, 100, 99, 60, 30, 0)]
    for start, end in zip([0, *ends], ends, strict=False):
        workspace.append(records[start:end])
        # Some changes are saved while the statistics are not looking.
        followed = workspace.sessions() if end in ends[3:5] else results(workspace)
    with connect(tmp_path / "afresh") as afresh:
        afresh.append(records)
        assert_same(followed, results(afresh))


def test_another_process_may_save_in_between(workspace, cli):
    workspace.append(session("a", "ferry"))
    assert workspace.retention()["added"].sum() == 1
    workspace.append(session("a", "ferry", "ferry deck"))
    cli("retention")
    assert workspace.retention()["added"].sum() == 2


def test_a_new_language_changes_what_was_kept(workspace):
    workspace.append(session("a", "ferry", "ferries"))
    assert workspace.summarise(["terms_added"])["mean"].to_list() == [0]
    workspace.append([{"type": "collection", "language": "none"}])
    assert workspace.summarise(["terms_added"])["mean"].to_list() == [1]


def test_retention_does_not_build_the_heavy_tables(workspace):
    workspace.append(session("a", "ferry"))
    workspace.retention(), workspace.overview(), workspace.find_sessions()
    with workspace._store.opened() as store:
        families = {table.split("_")[0] for table in store.derived.database.tables()}
    assert "replayed" in families and families.isdisjoint({"measured", "searched", "attributed", "offered", "counted"})


def test_a_corrected_slip_leaves_no_trace(workspace, monkeypatch):
    monkeypatch.setattr(tallies, "REDONE_SESSIONS", 0)
    workspace.append(session("a", rated(2.2), user_id="u") + session("b", rated(1e15), user_id="u"))
    assert workspace.summarise(["satisfaction"])["mean"][0] > 1e14
    workspace.append(session("b", rated(1e15), rated(4), user_id="u"))
    assert workspace.summarise(["satisfaction"])["mean"].to_list() == pytest.approx([3.1])


def test_a_small_study_gives_the_same_digits_however_it_arrived(workspace, tmp_path):
    def figures(log):
        return [log.compare("mean_degree").tests, log.summarise(["mean_degree"]), log.correlates("mean_degree")]

    rng, logs = plain.random_study(1, sessions=30)
    records = plain.everything(logs)
    with connect(tmp_path / "at once") as other:
        other.append(records)
        expected = figures(other)
    rng.shuffle(records)
    for part in (records[:-50], records[-50:]):
        workspace.append(part)
        found = figures(workspace)
    assert all(map(pl.DataFrame.equals, found, expected))


def test_a_long_first_pass_does_not_hold_up_other_tables(workspace, monkeypatch):
    workspace.append(session("a", "ferry"))
    started, finish, rows = Event(), Event(), SEARCHED.tables["searches"]

    def slowly(replay):
        started.set()
        assert finish.wait(120)
        return rows(replay)

    monkeypatch.setitem(SEARCHED.tables, "searches", slowly)
    with workspace._store.opened() as store, ThreadPoolExecutor(1) as pool:
        building = pool.submit(kept.refresh_ahead, store, SEARCHED)
        assert started.wait(120)
        assert workspace.overview().searches == 1
        finish.set()
        assert building.result() == store.last_position
    assert workspace.health().searches == 1
