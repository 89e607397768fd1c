"""The dashboard and its websocket need the admin key."""

import pytest
from ostensive.ingest.http.keyring import Keyring
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect


def test_the_link_signs_in_and_leaves_the_address_bar(server):
    visitor = server.client("")
    for path in ("/", "/sessions", "/_stcore/health", "/media/x.csv", f"/?key={server.write_key}"):
        assert visitor.get(path).status_code == 401
    response = visitor.get("/sessions", params={"study": "a b", "key": server.admin_key})
    assert response.headers["location"] == "/sessions?study=a+b"
    assert "HttpOnly" in response.headers["set-cookie"] and server.admin_key not in response.headers["set-cookie"]
    assert visitor.get("/sessions").status_code == 200
    assert visitor.get("/api/v1/studies").status_code == 401
    assert visitor.put("/_stcore/upload_file/a/b", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert visitor.get(f"{server.url}//elsewhere?key={server.admin_key}").headers["location"] == "/elsewhere"


def test_the_form_signs_in(server):
    visitor = server.client("")
    assert "not the admin key" in visitor.post("/retention", data={"key": "wrong"}).text
    assert visitor.post("/retention", data={"key": server.admin_key}).headers["location"] == "/retention"
    assert visitor.get("/retention").status_code == 200


def test_the_websocket_needs_the_cookie_and_our_own_origin(server):
    cookie = {"Cookie": server.client("").get(server.link).headers["set-cookie"].partition(";")[0]}

    def opened(origin, headers):
        url = server.url.replace("http", "ws") + "/_stcore/stream"
        with connect(url, origin=origin, additional_headers=headers, proxy=None) as socket:
            return socket.response.status_code

    assert opened(server.url, cookie) == 101
    for origin, headers in ((server.url, {}), ("http://127.0.0.1:1", cookie), ("null", cookie)):
        with pytest.raises(InvalidStatus, match="403"):
            opened(origin, headers)


def test_a_new_admin_key_closes_open_websockets(server):
    cookie = {"Cookie": server.client("").get(server.link).headers["set-cookie"].partition(";")[0]}
    with connect(server.url.replace("http", "ws") + "/_stcore/stream", additional_headers=cookie, proxy=None) as socket:
        with pytest.raises(TimeoutError):
            socket.recv(1.5)
        server.admin_key = Keyring(server.directory).rotate("admin").secret
        server.link = f"{server.url}/?key={server.admin_key}"
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(30)
