from datetime import datetime

import pytest
from ostensive.engine import OstensiveError

from tests.files.reading import read, saved
from tests.files.samples import XML

TREC = """<sessiontrack2011>
<session num="4" starttime="08:59:47.25" userid="u9">
  <topic><title>peace corps</title><subtopics><subtopic num="1">jobs</subtopic></subtopics></topic>
  <interaction num="1" starttime="09:00:04">
    <query>peace corp</query>
    <results><result rank="1"><clueweb09id>cw-1</clueweb09id><title/><snippet/></result></results>
    <clicked>
      <click num="1" starttime="09:00:09" endtime="NA"><rank>1</rank></click>
      <click num="2" starttime="09:00:19" endtime="09:00:20"><rank>7</rank></click>
    </clicked>
  </interaction>
  <currentquery starttime="09:01:00"><query>peace corps jobs</query></currentquery>
</session>
</sessiontrack2011>"""


def test_a_session_becomes_events_in_order(tmp_path):
    outcome = read(saved(tmp_path / "log.xml", XML))
    events = [record for record in outcome.records if "session_id" in record]
    seconds = [(record["timestamp"] - datetime(1970, 1, 1)).total_seconds() for record in events]
    assert [(each["type"], each.get("doc_id"), time) for each, time in zip(events, seconds, strict=True)] == [
        ("session_started", None, 0),
        ("query", None, 1.5), ("document", "a", 1.5), ("document", "b", 1.5),
        ("click", "b", 8.5), ("view", "b", 8.5), ("judgement", "b", 38.25),
        ("page", None, 40), ("document", "a", 40),
        ("rating", None, 40), ("rating", None, 40),
    ]  # fmt: skip
    by_type = {record["type"]: record for record in events}
    assert (by_type["click"]["rank"], by_type["page"]["first_rank"], by_type["view"]["dwell_ms"]) == (2, 3, 29750)
    assert [by_type["judgement"][name] for name in ("grade", "min_grade", "max_grade")] == [3, 1, 4]
    assert [(each.get("query_id"), each["value"]) for each in events[-2:]] == [("1-1", 4), (None, 5)]
    assert {(each["user_id"], each["task"], each["log_clock"]) for each in events} == {("7", "3", "relative")}
    collection = [(each["title"], each["text"]) for each in outcome.records if each.get("if_absent")]
    assert collection == [("Salt & rye", "Dense"), ("Starter", "Feed it daily")]


def test_another_year_of_the_track(tmp_path):
    outcome = read(saved(tmp_path / "log.xml", TREC))
    assert outcome.values("type", "results", "doc_id") == [
        ("session_started", None, None), ("query", ["cw-1"], None), ("click", None, "cw-1"), ("query", None, None),
        ("document", None, "cw-1"),
    ]  # fmt: skip
    assert outcome.records[2]["timestamp"] == datetime(1970, 1, 1, 9, 0, 9)
    assert outcome.rejected == [(9, "rank", "'7' is not the rank of a result that was shown")]


@pytest.mark.parametrize(
    "content",
    [
        XML.encode("utf-16"),
        XML.encode("utf-8-sig"),
        XML.replace("utf8", "iso-8859-1").encode("latin-1"),
        XML.replace("<search_logs>", '<search_logs xmlns="urn:x"><!-- saved again -->'),
        "\n" + XML.replace("\n", "\r\n"),
    ],
)
def test_as_editors_save_it(tmp_path, content):
    assert read(saved(tmp_path / "a.xml", content)).records == read(saved(tmp_path / "b.xml", XML)).records


def test_the_sessions_before_a_break_are_stored(tmp_path, workspace):
    path = saved(tmp_path / "cut.xml", XML.replace("</search_logs>", '<session num="2"><topic>'))
    with pytest.raises(OstensiveError, match=r"cut.xml, line 2\d: is not well-formed XML"):
        workspace.import_files(path)
    assert workspace.sessions().select("study", "session_id").rows() == [("cut", "1")]


def test_two_logs_that_number_their_sessions_alike_are_not_merged_silently(tmp_path, workspace):
    saved(tmp_path / "logs" / "a.xml", XML), saved(tmp_path / "logs" / "b.xml", XML.replace('userid="7"', 'userid="8"'))
    assert workspace.import_files(tmp_path / "logs").rejected == 11
    assert workspace.sessions().select("study", "user_id", "queries").rows() == [("logs", "7", 1)]


def test_times_of_day_run_on_past_midnight(tmp_path):
    text = """<sessiontrack2011><session num="1" starttime="23:59:40"><interaction starttime="23:59:50"><query>a</query>
        <clicked><click starttime="23:59:55" endtime="00:00:10"><docno>d</docno></click></clicked></interaction>
        <currentquery starttime="00:00:20"><query>b</query></currentquery></session></sessiontrack2011>"""
    outcome = read(saved(tmp_path / "a.xml", text))
    times = outcome.values("timestamp")
    assert [(time - times[0]).total_seconds() for time in times] == [0, 10, 15, 15, 40]
    assert outcome.records[3]["dwell_ms"] == 15_000


def test_unknown_parts_of_a_session_are_counted(tmp_path):
    outcome = read(saved(tmp_path / "a.xml", '<log><session num="1"><query>a</query><hit/></session></log>'))
    assert outcome.left_out == 2
    assert "1: <query> in a session" in outcome.notes[0]
