"""Whatever a file holds, reading it gives records, rejections or a clear error."""

import gzip
import io
import json
import os
import random
import zipfile

import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from ostensive.engine import OstensiveError
from ostensive.ingest.files.reading import delimited, lines

from tests.files.reading import read, saved
from tests.files.samples import CSV, JSONL, LOGUI, RECORDS, XML
from tests.needs import ROOT

LAB = ROOT / "examples" / "lab-study"
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
SPLINTERS = [
    *(bytes([byte]) for byte in b'"\',;\t\n\r\0\xff{}[]<>&\\=.*-9 '), b"\xef\xbb\xbf", b"\\ud800",
    b"null", b"1e999", b"NaN", b"9" * 30, b"[]", b"{}", b'""', b"true", b"13/13/2026", "١٢".encode(), b"^a$",
]  # fmt: skip
NESTED = """
    read = { order = "timestamp", missing = "-" }
    fields = { session_id = { column = "session_id", carry = true }, user_id = { template = "u{user_id}" } }
    [[event]]
    type = "query"
    on_change = "text"
    text = { column = "text", pattern = "(.+)" }
    results = { gather = "doc_id" }
    timestamp = { column = "timestamp", format = "%Y-%m-%dT%H:%M:%SZ" }
    attributes = ["results.0"]
    [[event]]
    when = { grade = { at_least = 1 } }
    type = "rating"
    timestamp = { column = "dwell_ms", unit = "ms", relative = true }
    items = { grade = { column = "grade", multiply = 2 } }
"""


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def parquet():
    file = io.BytesIO()
    pl.DataFrame(RECORDS).write_parquet(file, compression="uncompressed")
    return file.getvalue()


def workbook(cells):
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for row, column, text in cells:
            sheet.write(row, column, text)
    return file.getvalue()


def repeated_parquet(**column):
    file = io.BytesIO()
    [(name, cells)] = column.items()
    pyarrow.parquet.write_table(pa.table({"type": ["query"] * len(cells), name: cells}), file, store_schema=False)
    return file.getvalue()


def repeats(count):
    return pa.DictionaryArray.from_arrays([0] * count, ["x" * 1_000_000])


def ods(*rows):
    """Each row is its number of repeats, and then each cell's text and repeats."""
    body = ""
    for height, *cells in rows:
        body += f'<table:table-row table:number-rows-repeated="{height}">'
        for text, width in cells:
            value = f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>' if text else "/>"
            body += f'<table:table-cell table:number-columns-repeated="{width}"{value}'
        body += "</table:table-row>"
    sheet = f'<office:spreadsheet><table:table table:name="a">{body}</table:table></office:spreadsheet>'
    members = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<m/>"}
    return zipped(**members, **{"content.xml": f"<office:body>{sheet}</office:body>"})


def small_workbook():
    return workbook((row, *cell) for row, line in enumerate(CSV.splitlines()) for cell in enumerate(line.split(",")))


def damaged(data, rng):
    data = bytearray(data.encode() if isinstance(data, str) else data)
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        length = rng.choice([0, 1, 1, 3, 12, len(data) // 3])
        splinter = rng.choice(SPLINTERS)
        data[at : at + length] = rng.choice([splinter, splinter, b"", data[other : other + 20], rng.randbytes(length)])
    return bytes(data)


CASES = {
    "a.csv": (lambda: CSV, None),
    "a.jsonl": (lambda: JSONL, None),
    "a.json": (lambda: json.dumps(RECORDS, indent=1), None),
    "a.txt": (lambda: CSV.replace(",", ";").replace("2026-03-02T", "22.03.2026 ").encode("utf-16"), None),
    "a.xml": (lambda: XML, None),
    "logui.log": (lambda: LOGUI, None),
    "a.parquet": (parquet, None),
    "a.xlsx": (small_workbook, None),
    "a.zip": (lambda: zipped(a=CSV, b=gzip.compress(JSONL.encode(), mtime=0)), None),
    "lab.csv": ((LAB / "log.csv").read_text, (LAB / "mapping.toml").read_text()),
    "unmapped.csv": ((LAB / "log.csv").read_text, None),
    "mapped.csv": (lambda: CSV, NESTED),
    "mapped.jsonl": (lambda: JSONL, NESTED),
}


@pytest.mark.parametrize("name", CASES)
def test_damaged_files_and_mappings(tmp_path, name):
    make, mapping = CASES[name]
    content, outcomes = make(), set()
    for seed in range(ROUNDS):
        rng = random.Random(f"{name} {seed}")
        in_mapping = mapping and seed % 3 == 0
        path = saved(tmp_path / name, content if in_mapping else damaged(content, rng))
        toml = mapping and saved(tmp_path / "mapping.toml", damaged(mapping, rng) if in_mapping else mapping)
        try:
            outcome = read(path, toml)
            outcomes.add((len(outcome.records), len(outcome.rejected)))
        except OstensiveError as error:
            assert str(tmp_path) in str(error), seed
            outcomes.add(str(error))
    assert len(outcomes) > 1


ENTITIES = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
TOO_MUCH = {
    "entities.xml": (lambda: f'<!DOCTYPE a [{ENTITIES}]><a><session num="&e10;"/></a>', "declares XML entities"),
    "deep.xml": (lambda: "<search_logs>" + "<a>" * 100_000, "not well-formed XML.*depth"),
    "deep.json": (lambda: '[{"type":' + "[" * 100_000, "nested too deeply"),
    "many.jsonl": (lambda: JSONL + '{"a":[' + "{}," * 2_000_000 + "1]}", "line 5: .* objects and arrays"),
    "bomb.zip": (lambda: zipped(a=b"\n" * 20_000_000), "more than 150 times its size"),
    "bomb.gz": (lambda: gzip.compress(b"\n" * 20_000_000, 6), "more than 150 times its size"),
    "within.zip": (lambda: zipped(a=zipped(b=CSV)), "an archive inside another"),
    "corner.xlsx": (lambda: workbook([(0, 0, "type"), (1_000_000, 16_000, "far")]), "spans more than the limit"),
    "shared.xlsx": (lambda: workbook((row, 0, "x" * 30_000) for row in range(20_000)), "limit of 500 MB"),
    "corner.ods": (lambda: ods((1_000_000, ("a", 1_000))), "spans more than the limit"),
    "repeats.ods": (lambda: ods((1_000, ("a" * 100_000, 100))), "limit of 500 MB"),
    "repeats.parquet": (lambda: repeated_parquet(other=repeats(100_000)), "2,000 times its size"),
    "list.parquet": (lambda: repeated_parquet(results=pa.ListArray.from_arrays([0, 9_000], repeats(9_000))), "2,000"),
    "wide.csv": (lambda: "a," * 100_000 + "\n", "limit of 5,000 columns"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused(tmp_path, name):
    make, message = TOO_MUCH[name]
    with pytest.raises(OstensiveError, match=message):
        read(saved(tmp_path / name, make()))


def test_a_giant_line_is_refused_at_its_number(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD", 10_000)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 4_000)
    with pytest.raises(OstensiveError, match="line 5: the line is longer than the limit"):
        read(saved(tmp_path / "a.jsonl", JSONL + "x" * 20_000))


def test_a_deeply_nested_line_is_rejected_alone(tmp_path):
    outcome = read(saved(tmp_path / "a.jsonl", '{"attributes":' + "[" * 100_000 + "\n" + JSONL))
    assert (len(outcome.records), [line for line, _, _ in outcome.rejected]) == (4, [1])


def test_the_empty_cells_that_pad_an_ods_sheet_do_not_count(tmp_path):
    rows = [(1, *((text, 1) for text in line.split(",")), ("", 16_000)) for line in CSV.splitlines()[:3:2]]
    assert read(saved(tmp_path / "a.ods", ods(*rows, (1_000_000, ("", 16_000))))).values("doc_id") == ["d1"]


def test_one_long_text_in_packed_parquet_is_no_bomb(tmp_path):
    file = io.BytesIO()
    texts = ["x" * 1_000_000] + ["short"] * 999
    pl.DataFrame({"type": "document", "doc_id": range(1_000), "text": texts}).write_parquet(file, use_pyarrow=True)
    outcome = read(saved(tmp_path / "a.zip", zipped(a=file.getvalue())))
    assert (outcome.values("text"), outcome.lines) == (texts, list(range(1, 1_001)))


@pytest.mark.parametrize("count", [3_500, 10_000])
def test_a_giant_cell_of_many_lines_is_refused_at_its_row(tmp_path, monkeypatch, count):
    monkeypatch.setattr(delimited, "MAX_RECORD", 10_000)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 4_000)
    with pytest.raises(OstensiveError, match=r"line 6: the row, .* is longer than the limit"):
        read(saved(tmp_path / "a.csv", CSV + 'query,s,1700000000,,"' + "xy\n" * count + '"\n'))
