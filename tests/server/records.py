EVENTS = "/api/v1/events"
START = 1_700_000_000


def query(session="s", second=0, text="river", **more):
    return {"type": "query", "session_id": session, "timestamp": START + second, "text": text} | more


def judgement(session="s", second=10, doc_id="a", **more):
    return {
        "type": "judgement",
        "session_id": session,
        "timestamp": START + second,
        "doc_id": doc_id,
        "grade": 10,
    } | more


def documents(**more):
    texts = {"a": "harbour boats river", "b": "glacier mountain river", "c": "desert dunes", "d": "forest moss"}
    return [{"type": "document", "doc_id": doc_id, "text": text} | more for doc_id, text in texts.items()]


def counts(response):
    assert response.status_code == 200, response.text
    return tuple(response.json()[name] for name in ("accepted", "duplicates", "rejected"))
