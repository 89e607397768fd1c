"""The JSON routes, as an app uses them."""

import json
from concurrent.futures import ThreadPoolExecutor

from fastapi.openapi.models import OpenAPI
from ostensive.engine.operations.base import OPERATIONS

from tests.server.records import EVENTS, counts, documents, judgement, query


def test_suggestions_reflect_each_acknowledged_event_and_can_be_reproduced(server, key_for, study):
    server.client().post(EVENTS, json=documents(study=study))
    app, path = key_for(suggestions=True), "/api/v1/sessions/2024%2Fa%20b%3F%2Fterms/terms"
    app.post(EVENTS, json=query("2024/a b?/terms"))
    assert "No document counts as relevant" in json.loads(app.get(path).headers["ostensive-notes"])[0]
    answers = []
    for second, (doc_id, word) in enumerate({"a": "harbour", "b": "glacier", "c": "dunes"}.items()):
        app.post(EVENTS, json=judgement("2024/a b?/terms", 10 - second, doc_id))
        answers.append(app.get(path, params={"new": "", "top": 10}).json())
        assert word in [row["term"] for row in answers[-1]] and "river" not in [row["term"] for row in answers[-1]]
    server.client().post(EVENTS, json={"type": "document", "doc_id": "a", "text": "changed", "study": study})
    for answer in answers:
        assert app.get(path, params={"new": "true", "top": 10, "basis": answer[0]["basis"]}).json() == answer


def test_mistakes_are_named(server, study):
    admin = server.client()
    admin.post(EVENTS, json=query(study=study))
    for parameters, status, message in (
        ({"top": "many"}, 400, "top: Input should be a valid integer"),
        ({"tpo": 3}, 400, "Did you mean 'top'"),
        ({"ranker": "f5"}, 404, "f4po"),
        ({"at": 9}, 400, "from 0 to 1"),
    ):
        response = admin.get("/api/v1/sessions/s/terms", params=parameters | {"study": study})
        assert response.status_code == status and message in response.json()["error"]
    assert admin.get("/api/v1/compare").json() == {"error": "measure: Field required."}
    assert admin.get("/api/v1/nothing").status_code == 404
    assert admin.delete("/api/v1/sessions").status_code == 405


def test_concurrent_requests_share_commits_and_are_counted(server, key_for):
    client, before = key_for(), server.metrics()

    def send(number):
        return counts(client.post(EVENTS, json=[query(f"s{number // 2}"), *[{"type": "?"}] * (number % 3)]))

    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(send, range(300)))
    assert [rejected for *_, rejected in answers] == [0, 1, 2] * 100
    assert {(one[0] + two[0], one[1] + two[1]) for one, two in zip(answers[::2], answers[1::2], strict=True)} == {
        (1, 1)
    }
    rise = {name: value - before[name] for name, value in server.metrics().items()}
    assert [rise[f"ostensive_records_{word}_total"] for word in ("accepted", "duplicate", "rejected")] == [
        150,
        150,
        300,
    ]
    assert 0 < rise["ostensive_commit_seconds_count"] < 300


def test_arriving_shows_the_latest_events(server, key_for, study):
    admin = server.client()
    position = admin.get("/api/v1/position").json()
    key_for().post(EVENTS, json=[query(text=text) for text in ("one", "two", "three")])
    arriving = admin.get("/api/v1/arriving", params={"study": study, "limit": 2}).json()
    assert [event["text"] for event in arriving["events"]] == ["three", "two"]
    assert sum(second["accepted"] for second in arriving["rate"]) >= 3 and arriving["position"] != position


def test_pages_of_other_origins_can_read_answers_and_errors(server):
    page = server.client("")
    page.headers["Origin"] = "http://127.0.0.1:1"
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    for path in (EVENTS, "/ubi/key/ubi_events", "/api/v1/sessions/s/terms"):
        assert page.options(path, headers=asking).status_code == 200
        assert page.post(path).headers["access-control-allow-origin"] == "*"
    assert "access-control-allow-origin" not in page.get("/").headers


def test_the_description_covers_every_operation(server):
    visitor = server.client("")
    api, page = visitor.get("/openapi.json").json(), visitor.get("/docs").text
    OpenAPI.model_validate(api)
    described = {path.rpartition("/")[2].replace("-", "_") for path in api["paths"]}
    assert {name for name, operation in OPERATIONS.items() if not operation.local} - described == {"append"}
    assert all(path in page for path in api["paths"]) and "<script" not in page
    assert visitor.get("/healthz").json() == {"status": "ok"}
