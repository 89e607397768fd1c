"""A file as people really save it gives the clean file's records, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
from datetime import datetime

import polars as pl
import pytest
from ostensive.engine import OstensiveError
from ostensive.ingest.files.reading import lines
from ostensive.ingest.files.reading.opening import open_sources
from ostensive.ingest.files.reading.tables import read_table

from tests.files.reading import read, saved
from tests.files.samples import CSV, JSONL, RECORDS

HEADER, BODY = CSV.split("\n", 1)
ROWS = list(csv.reader(io.StringIO(CSV)))


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def with_times(spell):
    return written([ROWS[0], *([*row[:2], spell(datetime.fromisoformat(row[2])), *row[3:]] for row in ROWS[1:])])


SAME = {
    "bom.csv": "\ufeff" + CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "unicode text.txt": written(ROWS, delimiter="\t").encode("utf-16"),
    "semicolons.csv": written(ROWS, delimiter=";").replace("12500.5", "12.500,5").replace("7.5", "7,5"),
    "thousands.csv": CSV.replace("12500.5", '"12,500.5"'),
    "sep.csv": "sep=|\n" + written(ROWS, delimiter="|"),
    "quoted.csv": written(ROWS, quoting=csv.QUOTE_ALL),
    "header.csv": HEADER.replace("session_id", " Session ID ").upper() + "\n" + BODY,
    "titles.csv": "Study log\nExported, by me\n\n" + CSV,
    "gaps.csv": CSV.replace("\nview", "\n\n  \n,,,,,,,,\nview") + ",,,,,,,,\n\n",
    "short rows.csv": CSV.replace(",,,,\n", "\n").replace("7.5,,", "7.5"),
    "joined.csv": CSV.replace("query,008", HEADER + "\nquery,008"),
    "padded.csv": CSV.replace(",", ", ").replace("chain,  ", "chain, "),
    "from r.csv": written([[cell or "NA" for cell in row] for row in ROWS]),
    "seconds.csv": with_times(lambda time: int(time.timestamp())),
    "milliseconds.csv": with_times(lambda time: int(time.timestamp() * 1000)),
    "day first.csv": with_times(lambda time: f"{time:%d.%m.%Y %H:%M:%S}"),
    "month first.csv": with_times(lambda time: f"{time.month}/{time.day}/{time:%Y %I:%M:%S %p}"),
    "names.csv": with_times(lambda time: f"{time:%a, %d %b %Y %H:%M:%S} GMT"),
    "slashes.csv": with_times(lambda time: f"{time:%Y/%m/%d %H:%M:%S} UTC"),
    "compact.csv": with_times(lambda time: f"{time:%Y%m%d%H%M%S}"),
    "log.csv.gz": gzip.compress(CSV.encode()),
    "log.jsonl.bz2": bz2.compress(JSONL.encode()),
    "log.xz": lzma.compress(JSONL.encode()),
    "bom.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n"),
    "joined.jsonl": "".join("\ufeff" + line for line in JSONL.splitlines(True)),
    "chinese.csv": with_times(lambda time: f"{time.year}年{time.month}月{time.day}日 {time:%H:%M:%S}"),
    "powershell.jsonl": JSONL.encode("utf-16"),
    "lines.json": JSONL,
    "array.jsonl": json.dumps(RECORDS),
    "pretty.json": json.dumps(RECORDS, indent="\t"),
    "from jq.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped.json": json.dumps({"version": 1, "events": RECORDS}, indent=2),
    "dated.jsonl": JSONL.replace("2026-03-02T", "02/03/2026 ").replace("2026-03-14T", "14/03/2026 "),
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_records_of_the_clean_file(tmp_path, name):
    clean, outcome = read(saved(tmp_path / "clean.jsonl", JSONL)), read(saved(tmp_path / name, SAME[name]))
    assert clean.values("session_id") == ["007", "007", "007", "008"]
    assert (outcome.records, outcome.rejected) == (clean.records, [])


def test_parquet_and_workbooks(tmp_path):
    import xlsxwriter

    pl.DataFrame(RECORDS).with_columns(pl.col("timestamp").str.to_datetime(time_zone="UTC")).write_parquet(
        tmp_path / "a"
    )
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet("Notes").write_row(0, 0, ["Read", "me"])
        sheet = book.add_worksheet("Log")
        sheet.write(1, 1, "A title")
        sheet.write_row(3, 1, ROWS[0])
        for number, row in enumerate(ROWS[1:], 4):
            numbers = [float(cell) if cell else None for cell in row[6:8]]
            sheet.write_row(number, 1, [*row[:2], datetime.fromisoformat(row[2][:-1]), *row[3:6], *numbers, row[8]])
    clean, workbook = read(saved(tmp_path / "clean.jsonl", JSONL)), read(tmp_path / "a.xlsx")
    assert read(tmp_path / "a").records == workbook.records == clean.records
    assert workbook.lines == [5, 6, 7, 8]
    assert "read the sheet 'Log', and not 'Notes'" in workbook.notes[0]


RATING = "type;session_id;timestamp;item;value\nrating;s;{};ease;{}\n"


@pytest.mark.parametrize(
    ("content", "message", "setting", "field", "expected"),
    [
        (
            RATING.format("01/02/2026 9:30", 1),
            "line 2.*--dates",
            {"dates": "day-first"},
            "timestamp",
            "2026-02-01 09:30:00",
        ),
        (RATING.format("13/02/26", 1), "line 2.*--dates", {"dates": "day-first"}, "timestamp", "2026-02-13 00:00:00"),
        (RATING.format("2026-01-01", "1,250"), "line 2.*--decimal", {"decimal": "comma"}, "value", "1.25"),
        (RATING.format("2026-01-01", "1.250"), "line 2.*--decimal", {"decimal": "comma"}, "value", "1250.0"),
        (CSV.encode("cp1252"), "line 2.*not UTF-8.*--encoding", {"encoding": "cp1252"}, "text", "crème brûlée"),
    ],
)
def test_what_is_ambiguous_is_asked_about(tmp_path, content, message, setting, field, expected):
    path = saved(tmp_path / "log.csv", content)
    with pytest.raises(OstensiveError, match=message):
        read(path)
    assert str(read(path, **setting).records[0][field]) == expected


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        ("2026-10-25 03:30:00", "comes twice in Europe/Helsinki"),
        ("1,77244E+12", "rounded by a spreadsheet"),
        ("30 February 2026", "not a date and time that exists"),
        ("2 March 2026 09:30 CST", "should be ISO 8601"),
    ],
)
def test_a_time_that_names_no_one_instant_is_rejected(tmp_path, time, cause):
    [(line, field, reason)] = read(
        saved(tmp_path / "a.csv", RATING.format(time, 1)), timezone="Europe/Helsinki"
    ).rejected
    assert (line, field) == (2, "timestamp")
    assert cause in reason


def test_day_numbers_are_not_read_as_1970(tmp_path):
    with pytest.raises(OstensiveError, match="spreadsheet's day number"):
        read(saved(tmp_path / "a.csv", RATING.format("46083,375", 1)))


def test_ids_that_a_spreadsheet_rounded_are_not_merged(tmp_path):
    with pytest.raises(OstensiveError, match="line 5: the session_id '1.23457E.11' was rounded"):
        read(saved(tmp_path / "a.csv", CSV.replace("008", "1.23457E+11")))


def test_a_stray_quote_or_cell_affects_only_its_row(tmp_path):
    texts = ['"exact phrase" and more', '"never closed', '5" nail', "one\ttoo many", "last"]
    rows = "".join(f"query\ts\t2026-01-01\t{text}\n" for text in texts)
    outcome = read(saved(tmp_path / "a.tsv", "type\tsession_id\ttimestamp\ttext\n" + rows))
    assert outcome.values("text") == [*texts[:3], "last"]
    assert [(line, reason[:11]) for line, _, reason in outcome.rejected] == [(5, "has 5 cells")]


@pytest.mark.parametrize("seed", range(12))
def test_rows_and_lines_equal_the_standard_library_s_at_any_block_size(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    pieces = ["a", "é", ",", '"', "\n", "\r\n", " x", ""] if seed % 3 else ["a", "é", ""]
    rows = [[f"r{row}", *("".join(rng.choices(pieces, k=3)) for _ in range(2))] for row in range(40)]
    text = "one,two,three\r\n" + "".join(written([row]) + "\n" * (rng.random() < 0.1) for row in rows)
    reader, expected, line = csv.reader(io.StringIO(text, newline="")), [], 1
    for row in reader:
        expected += [(line, *(cell or None for cell in row))] if row else []
        line = reader.line_num + 1
    monkeypatch.setattr(lines, "BLOCK_BYTES", rng.choice([17, 64, 300, 10_000]))
    parts = [part for source in open_sources(saved(tmp_path / "a.csv", text)) for part in read_table(source)]
    assert [
        (line, *row) for part in parts for line, row in zip(part.lines, part.frame.rows(), strict=True)
    ] == expected[1:]


@pytest.mark.parametrize("size", [1, 7, 100])
def test_a_json_array_is_read_in_pieces_with_its_lines(tmp_path, monkeypatch, size):
    text = json.dumps([*RECORDS, 12345], indent=1, ensure_ascii=False)
    whole = read(saved(tmp_path / "a.json", text))
    monkeypatch.setattr(lines, "BLOCK_BYTES", size)
    assert read(tmp_path / "a.json") == whole
    assert whole.lines == [number for number, line in enumerate(text.split("\n"), 1) if line == " {"]
    assert [line for line, _, _ in whole.rejected] == [text.count("\n")]


@pytest.mark.parametrize("cell", ["['d1' 'd2']", "['d1'\n 'd2']", "['d1', 'd2']"])
def test_lists_as_numpy_and_pandas_write_them(tmp_path, cell):
    text = written([ROWS[0], [*ROWS[1][:-1], cell]])
    assert read(saved(tmp_path / "a.csv", text)).values("results") == [["d1", "d2"]]


@pytest.mark.parametrize(
    ("cells", "ids"), [(["12.0", "13.0"], ["12", "13"]), (["12.0", "12.1"], None), (["12.0", "12"], None)]
)
def test_whole_ids_as_pandas_writes_them_in_a_column_with_gaps(tmp_path, cells, ids):
    text = "type,session_id,timestamp,doc_id\nsession_started,s,1700000000,\n"
    path = saved(tmp_path / "a.csv", text + "".join(f"click,s,1700000001,{cell}\n" for cell in cells))
    mapping = '[[event]]\nwhen = { type = "click" }\ntype = "click"\nsession_id = "session_id"\ndoc_id = "doc_id"'
    assert read(path).values("doc_id") == [None, *(ids or cells)]
    assert read(path, saved(tmp_path / "m.toml", mapping)).values("doc_id") == (ids or cells)


def test_stray_quotes_in_tsv_swallow_no_rows(tmp_path):
    queries = ['"red shoes', "boots", 'tv 40"', '"two\nlines"', "last"]
    text = "type\ttext\tsession_id\ttimestamp\n" + "".join(f"query\t{query}\ts\t1700000000\n" for query in queries)
    outcome = read(saved(tmp_path / "a.tsv", text))
    assert outcome.values("text") == ['"red shoes', "boots", 'tv 40"', "two\nlines", "last"]
    assert outcome.lines == [2, 3, 4, 5, 7]


def test_a_basic_iso_date_in_json_is_not_seconds(tmp_path):
    path = saved(tmp_path / "a.jsonl", json.dumps(RECORDS[0] | {"timestamp": "20260301"}))
    assert read(path).values("timestamp") == [datetime(2026, 3, 1)]
