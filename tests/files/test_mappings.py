import json
import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from ostensive.engine import OstensiveError

from tests.files.reading import read, saved
from tests.files.samples import LOGUI
from tests.needs import ROOT

LAB = ROOT / "examples" / "lab-study"
FIELDS = '[fields]\nsession_id = "s"\n'
QUERIES = '[[event]]\ntype = "query"\ntext = "q"\n'


@pytest.fixture
def mapped(tmp_path):
    def run(mapping, content, name="log.csv", **options):
        files = content if isinstance(content, dict) else {name: content}
        paths = [saved(tmp_path / name, text) for name, text in files.items()]
        return read(paths, saved(tmp_path / "mapping.toml", mapping), **options)

    return run


def test_the_guide_s_example():
    outcome = read(LAB / "log.csv", LAB / "mapping.toml")
    assert outcome.values("type", "rank", "grade")[:3] == [
        ("query", None, None),
        ("click", 1, None),
        ("judgement", None, 2),
    ]
    assert list(dict.fromkeys(outcome.values("session_id"))) == [
        "007-20260302T070005", "007-20260302T121000", "012-20260303T081502",
    ]  # fmt: skip
    assert (len(outcome.records), outcome.left_out) == (12, 2)
    assert "2: action is 'scroll'" in outcome.notes[0]


def test_values(mapped):
    mapping = """
        [read]
        missing = ["-"]
        file_name = "{site}/p{user}_*.csv"
        [fields]
        session_id = { template = "{file.user}/{Task No}" }
        condition = "file.site"
        task = { column = ["topic", "task_no"] }
        [[event]]
        type = "query"
        text = { column = "url", pattern = "q=([^&]+)" }
        results = { column = "shown", split = "|" }
        total_hits = { column = "hits", multiply = 10, add = 1, default = 0 }
        query_id = "extra.ids.1"
        attributes = { page = "url" }
    """
    log = 'task_no,topic,url,shown,hits,extra\n1,-,/s?q=owls&p=2,a | b,4,"{""ids"":[5,6]}"\n2,birds,/s?q=tits,-,,\n'
    assert mapped(mapping, log, "oslo/p07_x.csv").values(
        "session_id", "condition", "task", "text", "results", "total_hits", "query_id", "attributes"
    ) == [
        ("07/1", "oslo", "1", "owls", ["a", "b"], 41, "6", '{"page":"/s?q=owls&p=2"}'),
        ("07/2", "oslo", "birds", "tits", None, 1, None, '{"page":"/s?q=tits"}'),
    ]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("1", "a"), ("true", "c"), ('["1", "x"]', "ad"), ('{ not = "1" }', "bcde"), ("{ present = false }", "e"),
        ('{ matches = "^[A-Z]" }', "c"), ("{ at_least = 2, at_most = 5 }", "b"),
    ],
)  # fmt: skip
def test_choosing_rows(mapped, test, expected):
    outcome = mapped(f"{FIELDS}{QUERIES}when = {{ k = {test} }}", "s,q,k\n1,a,1.0\n1,b,5\n1,c,TRUE\n1,d, x\n1,e,\n")
    assert ("".join(outcome.values("text")), outcome.left_out) == (expected, 5 - len(expected))


@pytest.mark.parametrize(
    ("spec", "cell", "expected", "clock"),
    [
        ('format = "%d/%m/%Y %H:%M", zone = "Asia/Tokyo"', "01/02/2026 09:30", "2026-02-01 00:30:00", None),
        ('format = "%y%m%d %I%p %z"', "260201 9PM +0100", "2026-02-01 20:00:00", None),
        ('format = "%H:%M"', "09:30", "1970-01-01 14:30:00", "relative"),
        ('unit = "spreadsheet", zone = "UTC"', "46083.3750578704", "2026-03-02 09:00:05", None),
        ('unit = "ms", relative = true', "1500", "1970-01-01 00:00:01.500000", "relative"),
        ("relative = true", "1:02:30", "1970-01-01 01:02:30", "relative"),
        ("relative = false", "2026-02-01 09:30", "2026-02-01 14:30:00", None),
    ],
)
def test_times(mapped, spec, cell, expected, clock):
    mapping = f'{FIELDS}timestamp = {{ column = "t", {spec} }}\n{QUERIES}'
    outcome = mapped(mapping, f"s,q,t\n1,a,{cell}\n1,b,soon\n", timezone="America/New_York")
    assert [(str(time), given) for time, given in outcome.values("timestamp", "log_clock")] == [(expected, clock)]
    assert [(line, field, reason[:6]) for line, field, reason in outcome.rejected] == [(3, "timestamp", "'soon'")]


def test_a_questionnaire_with_a_column_for_each_item(mapped):
    mapping = (
        FIELDS + '[[event]]\ntype = "rating"\nitems = { ease = "Q1", fun = { column = "Q2", map = { Agree = 4 } } }'
    )
    outcome = mapped(mapping, "s;Q1;Q2\na;2,5;agree\nb;;Agree\nc;;\nd;1;dunno\n")
    assert outcome.values("session_id", "item", "value") == [
        ("a", "ease", 2.5),
        ("a", "fun", 4),
        ("b", "fun", 4),
        ("d", "ease", 1),
    ]
    assert (outcome.left_out, outcome.rejected) == (1, [(5, "value", "'dunno' is not in the map (Agree)")])


def test_a_row_of_totals_is_not_a_session(mapped):
    outcome = mapped(FIELDS + '[[event]]\ntype = "rating"\nitems = ["ease"]', "s,ease\na,2\nb,3\nTotal,5\n")
    assert outcome.values("session_id") == ["a", "b"]
    assert outcome.rejected == [(4, None, "looks like a row of totals; remove it")]


def test_an_event_with_a_time_of_its_own_in_a_file_of_its_own(mapped):
    mapping = 'sessions = {}\nfields = { user_id = "u", timestamp = "t" }\n' + QUERIES + 'files = "a*"\n'
    mapping += QUERIES + 'files = "b*"\ntimestamp = "sent"\non_change = "q"'
    files = {"a.csv": "u,t,q\n1,2026-01-01 10:00,a\n", "b.csv": "u,sent,q\n1,2026-01-01 10:25,b\n"}
    assert mapped(mapping, files).values("session_id", "text") == [("1-20260101T100000", text) for text in "ab"]


def test_following_rows_are_gathered(mapped):
    mapping = FIELDS + QUERIES + 'when = { q = { present = true } }\nresults = { gather = "d" }\n'
    mapping += '[[event]]\nwhen = { k = "click" }\ntype = "click"\ndoc_id = "d"'
    outcome = mapped(mapping, "s,q,d,k\n,,early,\n1,a,,\n,,d1,\n,,d2,\n1,,d2,click\n,,stray,\n1,b,,\n")
    assert outcome.values("type", "results") == [("query", ["d1", "d2"]), ("click", None), ("query", None)]
    assert outcome.left_out == 2


def test_a_file_with_no_header_in_reverse_and_cells_filled_down(mapped):
    mapping = '[read]\ncolumns = ["s", "q"]\nreverse = true\n[fields]\nsession_id = { column = "s", carry = true }\n'
    outcome = mapped(mapping + QUERIES, "2,c\n,b\n1,a\n")
    assert outcome.values("session_id", "text", "log_clock") == [
        ("1", "a", "none"),
        ("1", "b", "none"),
        ("2", "c", "none"),
    ]
    assert outcome.records[0]["timestamp"] < outcome.records[1]["timestamp"]


def test_rows_nested_in_sessions(mapped):
    log = {"sessions": [{"id": 1, "steps": [{"q": "a", "hits": [{"id": 7}, {"id": 8}]}, {"q": "b"}]}, {"id": 2}]}
    mapping = """
        read = { rows = "sessions.steps" }
        fields = { session_id = "sessions.id", user_id = "sessions.usr" }
        [[event]]
        when = { "sessions.steps" = { present = true } }
        type = "query"
        text = "sessions.steps.q"
        results = "sessions.steps.hits.id"
    """
    outcome = mapped(mapping, json.dumps(log), "log.json")
    assert (outcome.values("session_id", "text", "results"), outcome.left_out) == (
        [("1", "a", ["7", "8"]), ("1", "b", None)],
        1,
    )
    assert "names 'sessions.usr', but no row has a value" in outcome.notes[0]


def test_parquet_with_typed_and_nested_columns(mapped, tmp_path):
    frame = pl.DataFrame({"s": [7.0], "t": [datetime(2026, 1, 2, 3)], "q": [{"text": "owls"}], "r": [[1, 2]]})
    frame.write_parquet(tmp_path / "x")
    mapping = FIELDS + 'timestamp = "t"\n[[event]]\ntype = "query"\ntext = "q.text"\nresults = "r"'
    outcome = mapped(mapping, (tmp_path / "x").read_bytes(), "log.parquet")
    assert outcome.values("session_id", "timestamp", "text", "results") == [
        ("7", datetime(2026, 1, 2, 3), "owls", ["1", "2"])
    ]


@pytest.mark.parametrize(("seed", "count"), [(0, 40), (1, 40), (2, 3000)])
def test_cut_sessions_changes_and_carried_values_equal_a_plain_loop(mapped, seed, count):
    rng = random.Random(seed)
    minutes = rng.sample(range(count * 3), count)
    rows = [
        (f"u{rng.randrange(3)}", datetime(2026, 1, 1) + timedelta(minutes=at), rng.choice(["a", "b", ""]))
        for at in minutes
    ]
    expected, last, session, query = [], {}, {}, {}
    for user, time, text in sorted(rows, key=lambda row: row[1]):
        if user not in last or time - last[user] > timedelta(minutes=10):
            session[user], query[user] = f"{user}-{time:%Y%m%dT%H%M%S}", None
        last[user] = time
        if text and text != query[user]:
            query[user] = text
            expected.append(("query", session[user], time, text))
        expected.append(("click", session[user], time, query[user]))
    mapping = """
        sessions = { gap_minutes = 10 }
        fields = { user_id = "u", timestamp = "t", query_id = { column = "q", carry = true } }
        event = [{ type = "query", text = "q", on_change = "q" }, { type = "click", doc_id = { value = "d" } }]
    """
    outcome = mapped(mapping, "u,t,q\n" + "".join(f"{user},{time},{text}\n" for user, time, text in rows))
    assert outcome.values("type", "session_id", "timestamp", "query_id") == expected


def test_sessions_are_cut_across_files(mapped):
    mapping = 'sessions = {}\nfields = { user_id = "u", timestamp = "t" }\n' + QUERIES
    files = {"a.csv": "u,t,q\n1,2026-01-01 10:00,a\n1,2026-01-01 10:50,c\n", "b.csv": "u,t,q\n1,2026-01-01 10:25,b\n"}
    assert mapped(mapping, files).values("session_id") == ["1-20260101T100000"] * 3


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("[fields", "not valid TOML"),
        (FIELDS, "event: is missing"),
        (QUERIES, "give a session_id"),
        (
            FIELDS + QUERIES.replace("query", "qurey"),
            r"\[\[event\]\] 1: There is no type 'qurey'. Did you mean 'query'",
        ),
        (FIELDS + QUERIES.replace("text", "txt"), "Did you mean 'text'"),
        (FIELDS + '[[event]]\ntype = "click"', r"\[\[event\]\] 1 \(click\) needs doc_id"),
        (FIELDS + QUERIES + 'task = { colum = "q" }', r"\[\[event\]\] 1, task: There is no key 'colum'"),
        (FIELDS + QUERIES + 'task = { column = "q", zone = "UTC" }', "task cannot take `zone`"),
        (FIELDS + QUERIES + 'task = { column = "q", pattern = "(" }', "not a regular expression"),
        (FIELDS + 'results = { gather = "q" }\n' + QUERIES, "`gather` belongs in an"),
        (FIELDS + QUERIES + 'attributes = { all = { gather = "q" } }', "kept as text"),
        (FIELDS + QUERIES + 'task = "one"', r"no column 'one'. The columns are: s, q. .*\{ value = \"one\" \}"),
        (FIELDS + QUERIES + 'task = "file.user"', "file_name"),
        (FIELDS + QUERIES + 'files = "other*"', r"is for files named other\*"),
    ],
)
def test_a_faulty_mapping_is_explained(mapped, mapping, message):
    with pytest.raises(OstensiveError, match=message):
        mapped(mapping, "s,q\n1,a\n")


def test_logui_is_kept_whole_without_a_mapping(tmp_path):
    outcome = read(saved(tmp_path / "export.log", LOGUI))
    assert outcome.values("name") == ["RESULT_CLICK", "started", "QUERY_SUBMITTED"]
    assert set(outcome.values("type", "session_id", "user_id", "condition")) == {("custom", "s1", "u1", "wide")}
    assert json.loads(outcome.records[0]["attributes"])["metadata"][0] == {"name": "docid", "value": "d4"}


def test_the_draft_for_logui_reads_it(mapped, workspace, tmp_path):
    outcome = mapped(workspace.draft_mapping(saved(tmp_path / "export.log", LOGUI)), LOGUI, "export.log")
    assert outcome.values("type", "doc_id", "rank", "text", "user_id") == [
        ("click", "d4", 2, None, "u1"), ("query", None, None, "owls", "u1"),
    ]  # fmt: skip


def test_an_unknown_layout_gets_a_draft_whatever_its_columns_are_called(mapped, tmp_path):
    log = 'Session,Event,Query,"x""\n[[event]] #",^.*$\n1,search,owls,a,b\n1,"odd ""one""\n",,a,b\n'
    with pytest.raises(OstensiveError, match="has no `type` column") as raised:
        read(saved(tmp_path / "log.csv", log))
    assert raised.value.draft in str(raised.value)
    assert mapped(raised.value.draft, log).values("type", "text", "name") == [
        ("query", "owls", None),
        ("custom", None, 'odd "one"'),
    ]
