import struct

import xxhash
from ostensive.engine.intake import sources, versions

CLICK = {"type": "click", "session_id": "s", "timestamp": "2024-01-01T00:00:00Z", "doc_id": "d1"}


def stored_ids(workspace):
    with workspace._store.opened() as store:
        return [high << 64 | low for high, low in store.log.run("SELECT id_high, id_low FROM events ORDER BY position")]


def counts(summary):
    return summary.accepted, summary.duplicates, summary.rejected


def test_ids_are_xxh3_of_the_documented_text(workspace):
    judgement = CLICK | {"type": "judgement", "grade": 2.5, "b": 1.5, "a": "é"}
    query = {"type": "query", "session_id": "s", "timestamp": 1, "text": "a", "results": ["x", 7], "provisional": True}
    workspace.append([CLICK, CLICK, judgement, query, CLICK | {"event_id": "e1"}, CLICK | {"event_id": "0" * 31 + "f"}])

    def hashed(*fields):
        return xxhash.xxh3_128_intdigest("\x1f".join(fields).encode())

    def bits(number):
        return struct.unpack("q", struct.pack("d", number))[0]

    when = ("session_id=s", "timestamp=1704067200000000")
    click = hashed("doc_id=d1", *when, "type=click")
    scale = (f"grade={bits(2.5)}", f"max_grade={bits(10)}", "min_grade=0")
    assert stored_ids(workspace) == [
        click,
        click + 1,
        hashed('attributes={"a":"é","b":1.5}', "doc_id=d1", *scale, *when, "type=judgement"),
        hashed("provisional=true", "results=x\x1e7", "session_id=s", "text=a", "timestamp=1000000", "type=query"),
        hashed("e1"),
        15,
    ]


def test_stream_keys_are_xxh3_of_study_and_session(workspace):
    workspace.append(CLICK)
    with workspace._store.opened() as store:
        [(stream,)] = store.log.run("SELECT stream FROM events")
    assert stream == xxhash.xxh3_64_intdigest(b"7\x1fdefault\x1fsession_id\x1fs")


def test_a_double_click_survives_and_a_second_import_adds_nothing(workspace, monkeypatch):
    monkeypatch.setattr(sources, "ROWS_AT_ONCE", 2)
    assert counts(workspace.append([CLICK] * 5)) == (5, 0, 0)
    monkeypatch.setattr(sources, "ROWS_AT_ONCE", 3)
    assert counts(workspace.append([CLICK] * 6)) == (1, 5, 0)


def test_spelling_does_not_change_identity(workspace):
    workspace.append(CLICK | {"type": "judgement", "doc_id": "7", "grade": 3, "attributes": {"a": 1, "b": 2}})
    respelled = {"Type": "Judgment", "sessionId": "s", "timestamp": 1704067200000, "doc_id": 7, "grade": "3.0"}
    assert counts(workspace.append(respelled | {"max_grade": 10, "user_id": "", "b": 2, "a": 1})) == (0, 1, 0)


def test_an_id_is_scoped_to_its_session_and_keeps_its_first_content(workspace):
    first = CLICK | {"event_id": "e"}
    elsewhere = [first | {"session_id": "t"}, first | {"study": "other"}]
    assert counts(workspace.append([first, first, first | {"doc_id": "d2"}, *elsewhere])) == (3, 1, 1)
    summary = workspace.append([first | {"rank": 4}, first])
    assert counts(summary) == (0, 1, 1)
    assert (summary.rejections[0].line, summary.rejections[0].field) == (1, "event_id")
    assert workspace.events("s", study="default")["doc_id"].to_list() == ["d1"]
    assert workspace.rejected().height == 2


def test_a_document_is_a_duplicate_only_of_its_current_version(workspace, monkeypatch):
    monkeypatch.setattr(sources, "ROWS_AT_ONCE", 1)
    monkeypatch.setattr(versions, "_SPILL_BYTES", 0)
    old, new = ({"type": "document", "doc_id": "d", "text": text} for text in ("old", "new"))
    assert counts(workspace.append([old, new])) == (1, 1, 0)
    assert counts(workspace.append([old, new])) == (0, 2, 0)
    assert counts(workspace.append(old)) == (1, 0, 0)
    assert counts(workspace.append([new | {"if_absent": True}, new | {"doc_id": "e", "if_absent": True}])) == (1, 1, 0)
    workspace.append(CLICK | {"doc_id": "d"})
    assert workspace.terms("s")["term"].to_list() == ["old"]


def test_an_older_export_does_not_displace_a_newer_document(workspace):
    document = {"type": "document", "doc_id": "d1"}
    assert counts(workspace.append(document | {"text": "fresh", "log_arrival": 20})) == (1, 0, 0)
    assert counts(workspace.append(document | {"text": "stale", "log_arrival": 10})) == (0, 1, 0)
    workspace.append(CLICK)
    assert workspace.terms("s")["term"].to_list() == ["fresh"]
