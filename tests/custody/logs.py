"""A log with some of everything, and ways to look into a data directory."""

import random

import duckdb

from tests.sessions import START, document_records, random_collection, random_session


def mixed_log(seed=1):
    """Several requests, so that documents have versions. Study `b` searches the collection `shared`."""
    rng = random.Random(seed)
    events = []
    for study in "ab":
        for number in range(6):
            labels = {"study": study, "user_id": f"person-{number % 3}", "condition": "xy"[number // 3]}
            session = [record | labels for record in random_session(rng, f"{study}{number}", 40)]
            start = {"type": "session_started", "session_id": f"{study}{number}", "timestamp": START - 5} | labels
            judged = start | {"type": "judgement", "doc_id": "d1", "grade": 7, "timestamp": START + 9000}
            rated = start | {"type": "rating", "item": "satisfaction", "value": rng.random(), "timestamp": START + 9001}
            rated["form"] = {"filled_in_by": [labels["user_id"]]}
            for record in session if number % 2 else ():
                del record["event_id"]
            events += [start | ({"collection": "shared"} if study == "b" else {}), *session, judged, rated]
    odd = {"study": "a", "session_id": "odd", "timestamp": START + 0.000123}
    click = odd | {"type": "click", "doc_id": "007"}
    events += [
        click,
        click,
        odd | {"type": "query", "text": 'a,"rank":null \\ \n\u2028 é😀\x00',
               "results": [], "rank": 3, "deep": {"a": [1.5, None]}},
        odd | {"type": "rating", "item": "tiny", "value": 1e-30, "log_clock": "relative"},
        {"type": "document", "study": "a", "session_id": "odd", "doc_id": "007", "text": "undated snippet"},
        {"type": "query", "study": "a", "client_id": "device", "timestamp": START, "text": "ferry", "query_id": "far"},
        {"type": "click", "study": "a", "client_id": "device", "timestamp": START + 9, "doc_id": "d2"},
    ]  # fmt: skip

    def documents(name):
        return [record | {"collection": name} for record in document_records(random_collection(rng))]

    first = documents("a") + documents("shared") + documents("unused")
    language = [{"type": "collection", "collection": "shared", "language": "none"}]
    return [first, events[:300], documents("a")[:5], language, first[:3], events[300:]]


def load(workspace, requests):
    for records in requests:
        summary = workspace.append(records)
        assert summary.rejected == 0, summary.rejections


def results(workspace, study=None):
    """Sessions, states and rankings, with each ranking's basis."""
    sessions = workspace.sessions(study=study)
    found = [sessions.rows()]
    for name, session in sessions.select("study", "session_id").iter_rows():
        state = workspace.replay(session, study=name)
        found += [state.query_terms, state.judgements.rows(), state.episodes.rows()]
        found.append(workspace.terms(session, study=name).rows())
    return found


def traces(workspace, *texts):
    """Which texts are in the directory: as bytes of any file or, since DuckDB compresses, as a value of any table."""
    workspace.close()
    found = set()
    for path in filter(lambda path: path.is_file(), workspace.directory.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".duckdb":
            with duckdb.connect(path, read_only=True) as connection:
                for (table,) in connection.execute("SHOW TABLES").fetchall():
                    content += repr(connection.execute(f"FROM {table}").fetchall()).encode()
        found |= {text for text in texts if text.encode() in content}
    return found
