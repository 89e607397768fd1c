"""The bulk check must never be visible: any shape of batch gives exactly what Pydantic gives row by row."""

import json
import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from ostensive.engine.intake import validate as module
from ostensive.engine.intake.batch import JsonLines, Table
from ostensive.schemas.columns import columns
from polars.testing import assert_frame_equal

from tests.sessions import random_session

ODD_VALUES = [
    None, "", " ", "x", "0", "1", "007", "-3", "+3", "1.5", "1,5", "1e3", "1_0", " 2", "nan", "inf", "true", "TRUE",
    "no", "User", "system", "é\U0001f600", 'a"b\\c\n', "\x00", "x" * 3000, "\ud800", 0, 1, -1, 7, 11, 2**53 + 1,
    10**18, 10**30, 0.0, -0.0, 2.0, 2.5, 1e-7, 1e300, float("nan"), float("inf"), True, False, [], ["d1"], [1, 2],
    [""], [None], [["d"]], '["d1", "d2"]', "['d1']", "[1]", "[]", '[""]',
    {}, {"a": 1}, {"b": {"c": [1, "]"]}}, '{"a": 1}', "{", "?", "document", "collection", "english", "relative",
]  # fmt: skip
TIMES = [
    "2024-02-29T10:00:00Z", "2023-02-29T10:00:00Z", "2024-01-01T23:59:60Z", "2024-01-01T24:00:00Z", "2024-01-01",
    "2024-01-01 10:00:00", "2024-01-01T10:00:00.123456789+05:30", "2024-01-01T10:00:00.9999999-14:59",
    "1899-01-01T00:00:00Z", "2024-01-01T10:00:00+25:00", "2024-10-27T03:30:00", "2024-03-31T03:30:00",
    "2150-07-01T12:00:00", "0000-01-01T00:00:00Z", "1960-01-01T00:00:00.1234567Z", "1700000000", "1700000000123",
    "1700000000.1234565", "99999999999", 1700000000, 1700000000123, 1700000000123456, 1700000000123456789,
    1700000000.0000005, 99999999999, -5, "01/02/2024",
]  # fmt: skip
ODD_VALUES += ["e\u0301", "\u212b", "s\xa0", ["a", " b"], ["e\u0301"]]
ZONES = [UTC, ZoneInfo("Europe/Helsinki")]


def mutated_records(rng):
    records = random_session(rng, "s", 3000)
    usual_time = rng.choice([*TIMES[:1], *TIMES[5:7], 1700000000123, 1700000000.25])
    for record in records:
        record["timestamp"] = rng.choice(TIMES) if rng.random() < 0.15 else usual_time
        if rng.random() < 0.3:
            record["attributes"] = {"page": rng.randrange(3)}
        while rng.random() < 0.35:
            key = rng.choice([*record, *record, rng.choice(list(columns())), "page", "device", "Doc ID"])
            if rng.random() < 0.15:
                record.pop(key, None)
            else:
                record[key] = rng.choice(ODD_VALUES)
    return records


def assert_bulk_is_invisible(batch, zone, monkeypatch, least_in_bulk):
    judged = []
    judge = module.judge
    monkeypatch.setattr(module, "judge", lambda items, *rest: judge([i for i in items if not judged.append(i)], *rest))
    bulk = module.validate(batch, zone)
    assert bulk.frame.height + len(bulk.rejections) - len(judged) >= least_in_bulk
    monkeypatch.setattr(module, "BULK_ROWS", 10**9)
    plain = module.validate(batch, zone)
    assert bulk.rejections == plain.rejections
    assert_frame_equal(bulk.frame, plain.frame, check_column_order=False, check_exact=True)
    return plain


@pytest.mark.parametrize("seed", range(12))
def test_json_lines(seed, monkeypatch):
    rng = random.Random(seed)
    lines = []
    for record in mutated_records(rng):
        line = json.dumps(record, ensure_ascii=rng.random() < 0.5).encode(errors="surrogatepass")
        damage = [line[:-1], line + b"}", line + line, b"", b"[1]", line.replace(b"e", b"\xff", 1), line + b"\r"]
        if seed % 4 == 0:
            damage += [line[:-1] + b', "session_id": "other"}', line[:-1] + b', "attributes": {"a": tru}}']
        lines.append(rng.choice(damage) if rng.random() < 0.03 else line)
    batch = JsonLines(b"\n".join(lines), "events.jsonl", 7)
    plain = assert_bulk_is_invisible(batch, ZONES[seed % 2], monkeypatch, least_in_bulk=0 if seed % 4 == 0 else 500)
    assert len(plain.rejections) > 200


@pytest.mark.parametrize("seed", range(8))
def test_text_columns(seed, monkeypatch):
    def cell(value):
        return value.encode(errors="ignore").decode() if isinstance(value, str) else json.dumps(value)

    records = mutated_records(random.Random(seed))
    rows = [{key: cell(value) for key, value in record.items() if key != "Doc ID"} for record in records]
    batch = Table(pl.DataFrame(rows, infer_schema_length=None), "events.csv")
    plain = assert_bulk_is_invisible(batch, ZONES[seed % 2], monkeypatch, least_in_bulk=1000)
    assert len(plain.rejections) > 200


TYPED = [
    pl.Series([0, 1, 7, -1, 2**53 + 1, None]),
    pl.Series([0, 3, 2**64 - 1], dtype=pl.UInt64),
    pl.Series([0.0, 2.0, 2.5, 1e300, 1700000000.5, float("nan"), None]),
    pl.Series([0.1, 2.0], dtype=pl.Float32),
    pl.Series([True, False, None]),
    pl.Series(["user", "1", ""], dtype=pl.Categorical),
    pl.Series([[1, 2], [], [None], None]),
    pl.Series([["a"], [""], None]),
    pl.Series([{"a": 1}, None]),
    pl.Series([datetime(2024, 10, 27, 3, 30), datetime(2024, 1, 1), datetime(1800, 1, 1)]),
    pl.Series([datetime(2024, 1, 1, 5)]).dt.replace_time_zone("Asia/Tokyo").dt.cast_time_unit("ns"),
]


@pytest.mark.parametrize("name", ["doc_id", "seq", "grade", "timestamp", "results", "provisional", "attributes", "x"])
def test_typed_columns(name, monkeypatch):
    for values in TYPED:
        base = (
            {"type": "query", "text": "a"} if name in ("results", "provisional") else {"type": "judgement", "grade": 1}
        )
        row = base | {"session_id": "s", "timestamp": 1700000000} | ({"doc_id": "d"} if "grade" in base else {})
        frame = pl.DataFrame([row] * len(values)).with_columns(values.alias(name))
        with monkeypatch.context() as patch:
            patch.setattr(module, "BULK_ROWS", 1)
            assert_bulk_is_invisible(Table(frame, "events.parquet"), ZONES[1], patch, least_in_bulk=0)


@pytest.mark.parametrize("time", [time for time in TIMES if isinstance(time, str)])
def test_a_column_of_times_in_one_spelling(time, monkeypatch):
    frame = pl.DataFrame([{"type": "custom", "name": "n", "session_id": "s", "timestamp": time}] * 1000)
    assert_bulk_is_invisible(Table(frame, "events.csv"), ZONES[1], monkeypatch, least_in_bulk=0)
