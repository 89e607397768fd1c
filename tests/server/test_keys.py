"""What each key can and cannot do."""

import json
import stat

import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.engine.operations.base import OPERATIONS
from ostensive.ingest.http.keyring import Keyring

from tests.server.records import EVENTS, counts, documents, judgement, query

OPEN = {"/healthz", "/ostensive.js"}


@pytest.fixture
def admin(server, study):
    client = server.client()
    client.params = {"study": study}
    return client


def test_every_route_needs_a_key_and_a_write_key_only_writes(server, key_for):
    nobody, wrong, writer = server.client(""), server.client("wrong"), key_for()
    paths = nobody.get("/openapi.json").json()["paths"]
    routes = [(method, path, route) for path, methods in paths.items() for method, route in methods.items()]
    routes += [("post", f"/api/v1/call/{name}", {"tags": []}) for name in OPERATIONS]
    assert len(routes) > 2 * len(OPERATIONS) - 20
    for method, path, route in routes:
        if path not in OPEN:
            assert nobody.request(method, path).status_code == wrong.request(method, path).status_code == 401, path
            assert writer.request(method, path).status_code == (200 if "Logging" in route["tags"] else 403), path


def test_only_a_write_key_may_be_in_the_url(server, key_for):
    nobody, beacon = server.client(""), {"content": json.dumps(query()), "headers": {"Content-Type": "text/plain"}}
    assert counts(nobody.post(EVENTS, params={"key": key_for().key.secret}, **beacon)) == (1, 0, 0)
    assert nobody.post(EVENTS, params={"key": server.admin_key}, **beacon).status_code == 401


def test_a_write_key_adds_only_events_to_its_study(server, key_for, admin, study):
    writer = key_for()
    refused = [
        query(study="another"),
        query(Study="another"),
        documents()[0],
        documents(client_id="c")[0],
        {"type": "collection", "language": "finnish"},
        {"type": "tombstone", "name": "0" * 32},
    ]
    allowed = [query(study=study, log_writer="admin", log_arrival=2**52), documents(session_id="s")[0]]
    response = writer.post(EVENTS, json=refused + allowed)
    assert counts(response) == (2, 0, 6)
    assert [each["field"] for each in response.json()["rejections"]] == ["study"] * 2 + ["type"] * 4
    assert writer.post(EVENTS, params={"study": "another"}, json=query()).status_code == 403
    arrived = connect(server.directory).arriving(study=study).events
    assert set(arrived["writer"]) == {f"key:{writer.key.name}"} and arrived["received"].dt.year().max() < 2100
    assert [json.loads(row["record"]) for row in admin.get("/api/v1/rejected").json()] == refused


def test_a_key_reaches_only_the_sessions_that_it_opened(key_for, admin):
    owner, other = key_for(suggestions=True), key_for(suggestions=True)
    admin.post(EVENTS, json=[*documents(), query("imported", client_id="c", query_id="q0")])
    clientless = query("owned", 5, query_id="q1")
    assert counts(owner.post(EVENTS, json=[clientless, query(None, client_id="d", query_id="q2")])) == (2, 0, 0)
    before = {row["session_id"]: row["events"] for row in admin.get("/api/v1/sessions").json()}
    assert len(before) == 3
    assert counts(other.post(EVENTS, json=[judgement(name) for name in before])) == (0, 0, 3)
    sideways = [judgement(None, client_id=client, query_id=f"q{n}") for client in "cde" for n in range(3)]
    assert counts(other.post(EVENTS, json=[*sideways, query("lure", client_id="d", query_id="q2")])) == (10, 0, 0)
    after = {row["session_id"]: row["events"] for row in admin.get("/api/v1/sessions").json()}
    assert before.items() <= after.items()
    for name in after:
        assert other.get(f"/api/v1/sessions/{name}/terms").status_code == (404 if name in before else 200)
    assert "owned" not in other.get("/api/v1/sessions/owne/terms").text
    assert counts(admin.post(EVENTS, json=judgement("owned", -100))) == (1, 0, 0)
    assert counts(owner.post(EVENTS, json=judgement("owned", 20))) == (1, 0, 0)


def test_suggestions_come_only_from_the_keys_collections(key_for, admin, study):
    admin.post(EVENTS, json=documents(collection=f"{study} private"))
    start = {"type": "session_started", "timestamp": 1_600_000_000, "collection": f"{study} private"}
    for name, collections, status in (("a", (), 403), ("b", (f"{study} private",), 200)):
        client = key_for(suggestions=True, collections=collections)
        client.post(EVENTS, json=[start | {"session_id": name}, judgement(name)])
        assert counts(client.post(EVENTS, json=start | {"client_id": name})) == (0, 0, 1)
        for operation in ("terms", "expand"):
            response = client.get(f"/api/v1/sessions/{name}/{operation}")
            assert (response.status_code, "harbour" in response.text) == (status, status == 200)
        for path in ("terms?all=true", f"terms?session={name}", f"sessions/{name}/terms?study=x", "sessions/a/events"):
            assert client.get(f"/api/v1/{path}").status_code == 403
        assert client.get("/api/v1/sessions//terms").status_code == 404


def test_the_cli_makes_rotates_and_revokes_keys_of_a_running_server(server, cli, study):
    def keys(*arguments, **options):
        return cli("keys", *arguments, "--data", server.directory, **options)

    def post(secret, second):
        return server.client(secret).post(EVENTS, json=query(second=second))

    first = keys("create", "site", "--study", study).stdout.strip()
    assert counts(post(first, 0)) == (1, 0, 0)
    second = keys("rotate", "site").stdout.strip()
    assert post(first, 1).status_code == 401 and counts(post(second, 1)) == (1, 0, 0)
    keys("revoke", "site")
    assert post(second, 2).status_code == 401
    listed = {row["name"]: row for row in json.loads(keys("list", "--output", "json").stdout)}
    assert listed["site"]["kind"] == "revoked" and listed["admin"]["key"] == server.admin_key
    assert "Did you mean 'site'" in keys("revoke", "sit", status=1).stderr
    for name in ("keys.json", "server.json"):
        assert stat.S_IMODE((server.directory / name).stat().st_mode) == 0o600


def test_keys_from_the_environment_replace_the_saved_ones(tmp_path, monkeypatch):
    saved = Keyring(tmp_path).admin_secret()
    monkeypatch.setenv("OSTENSIVE_ADMIN_KEY", "from-outside")
    keyring = Keyring(tmp_path)
    assert keyring.find(saved) is None and keyring.find("from-outside").name == "admin"
    keyring.create("more", "study", False, (), None)
    assert "from-outside" not in (tmp_path / "keys.json").read_text()
    monkeypatch.setenv("OSTENSIVE_WRITE_KEY", "from-outside")
    with pytest.raises(OstensiveError, match="must differ"):
        Keyring(tmp_path)
