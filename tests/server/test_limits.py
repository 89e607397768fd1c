"""Input past a stated limit is refused, and nothing of it is stored."""

import gzip
import json
import random
import socket
import time
import zlib
from contextlib import ExitStack, contextmanager

import pytest
from ostensive.engine.intake.sources import array_length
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


def test_an_array_is_counted_without_being_parsed(key_for):
    rng = random.Random(1)

    def value(depth):
        text = "".join(rng.choices('\\"[]{},é', k=rng.randrange(5)))
        inner = [value(depth - 1) for _ in range(rng.randrange(3) if depth else 0)]
        return rng.choice([1, text, inner, {text: inner, "b": text}])

    for length in range(1, 60):
        items = [value(3) for _ in range(length)]
        assert array_length(json.dumps(items, indent=rng.choice([None, 1])).encode()) == length
    client = key_for()
    assert client.post(EVENTS, content=b"[" + b"10," * MAX_RECORDS).status_code == 413
    assert counts(client.post(EVENTS, json=[query(text="," * 5_000, second=n) for n in range(60)])) == (60, 0, 0)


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


@contextmanager
def unfinished(server, secret, addresses, size):
    """Requests that send `size` bytes of their bodies and then stall."""
    with ExitStack() as stack:
        for address in addresses:
            head = f"POST {EVENTS} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {secret}\r\nX-Forwarded-For: {address}"
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(f"{head}\r\nContent-Length: {MAX_BODY}\r\n\r\n".encode() + b" " * size)
        wait_until_held(server, lambda held: held >= size * len(addresses))
        yield
    wait_until_held(server, lambda held: held == 0)


def test_overload_is_answered_with_429_and_passes(server, key_for):
    client, size = key_for(), MAX_BODY - 2**20
    with unfinished(server, server.admin_key, ["192.0.2.1"] * (MAX_HELD // MAX_BODY), size):
        response = client.post(EVENTS, content=LINE.ljust(size))
        assert (response.status_code, response.headers["retry-after"]) == (429, "1")
    assert counts(client.post(EVENTS, content=LINE.ljust(size))) == (1, 0, 0)


def test_a_slow_sender_cannot_take_the_room_of_others(server, key_for):
    public, other, size = key_for(), key_for(), MAX_BODY - 2**20

    def status(client, address):
        return client.post(EVENTS, content=LINE.ljust(size), headers={"X-Forwarded-For": address}).status_code

    with unfinished(server, public.key.secret, ["192.0.2.1"], size):
        assert [status(public, "192.0.2.1"), status(public, "192.0.2.2")] == [429, 200]
    with unfinished(server, public.key.secret, ["192.0.2.1", "192.0.2.2"], size):
        assert [status(public, "192.0.2.3"), status(other, "192.0.2.1")] == [429, 200]


@pytest.mark.parametrize("path", ["/", "/api/v1/forget"])
def test_a_sender_who_leaves_half_way_causes_no_traceback(server, path):
    key = server.admin_key if path.startswith("/api/") else "none"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\nContent-Length: 9\r\n\r\n"
        connection.sendall(head.encode())
        wait_until_held(server, lambda held: held > 0)
    wait_until_held(server, lambda held: held == 0)
    assert "Traceback" not in server.output


def wait_until_held(server, wanted):
    deadline = time.monotonic() + 30
    while not wanted(server.metrics()["ostensive_pending_bytes"]):
        assert time.monotonic() < deadline
        time.sleep(0.05)
