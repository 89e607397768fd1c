"""Input past a stated limit is refused, and nothing of it is stored."""

import gzip
import json
import socket
import time
import zlib

import pytest
from ostensive.ingest.http.limits import BURST_SECONDS, MAX_BODY, MAX_HELD, MAX_RECORDS

from tests.server.records import EVENTS, counts, query

LINE = json.dumps(query()).encode()


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_size_counts_after_decompression(key_for, encoding, compress):
    client = key_for()
    client.headers["Content-Encoding"] = encoding
    assert client.post(EVENTS, content=compress(LINE.ljust(MAX_BODY + 1), 1)).status_code == 413
    assert client.post(EVENTS, content=compress(LINE)[:-9]).status_code == 400
    assert counts(client.post(EVENTS, content=compress(LINE.ljust(MAX_BODY), 1))) == (1, 0, 0)


def test_size_counts_whether_or_not_it_is_declared(key_for):
    client = key_for()
    assert client.post(EVENTS, content=LINE.ljust(MAX_BODY + 1)).status_code == 413
    assert client.post(EVENTS, content=iter([LINE, b" " * MAX_BODY])).status_code == 413
    for path in (EVENTS, "/ubi_events"):
        assert client.post(path, content=b"{}\n" * (MAX_RECORDS + 1)).status_code == 413
        assert client.post(path, json=[1] * (MAX_RECORDS + 1)).status_code == 413
    assert counts(client.post(EVENTS, content=iter([LINE[:9], LINE[9:]]))) == (1, 0, 0)


@pytest.mark.parametrize(("depth", "accepted"), [(60, 2), (70, 1), (500, 1)])
def test_nesting(key_for, depth, accepted):
    deep = LINE[:-1] + b', "attributes": ' + b'{"a":' * depth + b"1" + b"}" * depth + b"}"
    assert counts(key_for().post(EVENTS, content=b"[%s,%s]" % (LINE, deep))) == (accepted, 0, 2 - accepted)


def test_rate(key_for):
    limited, other = key_for(rate=1), key_for()
    started = time.monotonic()
    responses = [limited.post(EVENTS, json=query(second=n)) for n in range(20)]
    passed = sum(response.status_code == 200 for response in responses)
    assert BURST_SECONDS <= passed <= BURST_SECONDS + time.monotonic() - started
    assert {(each.status_code, each.headers.get("retry-after")) for each in responses} == {(200, None), (429, "1")}
    assert counts(other.post(EVENTS, json=query("other"))) == (1, 0, 0)


def test_overload_is_answered_with_429_and_passes(server, key_for):
    client, size = key_for(), MAX_BODY - 2**20
    head = f"POST {EVENTS}?key={client.key.secret} HTTP/1.1\r\nHost: x\r\nContent-Length: {MAX_BODY}\r\n\r\n"
    unfinished = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(MAX_HELD // MAX_BODY)]
    for connection in unfinished:
        connection.sendall(head.encode() + b" " * size)
    wait_until_held(server, lambda held: held >= size * len(unfinished))
    response = client.post(EVENTS, content=LINE.ljust(size))
    assert (response.status_code, response.headers["retry-after"]) == (429, "1")
    for connection in unfinished:
        connection.close()
    wait_until_held(server, lambda held: held == 0)
    assert counts(client.post(EVENTS, content=LINE.ljust(size))) == (1, 0, 0)


def wait_until_held(server, wanted):
    deadline = time.monotonic() + 30
    while not wanted(server.metrics()["ostensive_pending_bytes"]):
        assert time.monotonic() < deadline
        time.sleep(0.05)
