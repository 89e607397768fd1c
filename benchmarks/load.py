"""Many HTTP clients in one thread, written close to the socket so that they leave the processors to the server."""

import selectors
import socket
import time
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Load:
    seconds: float = 0.0
    latencies: list[float] = field(default_factory=list)


def request(method: str, path: str, key: str, body: bytes = b"") -> bytes:
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
    return f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def send(port: int, requests: Iterable[bytes], clients: int) -> Load:
    """Each client keeps its connection, and sends the next request once it has a whole answer, which must be a 200."""
    waiting, load = iter(requests), Load()
    with selectors.DefaultSelector() as selector:

        def proceed(connection: socket.socket) -> None:
            if (following := next(waiting, None)) is None:
                selector.unregister(connection)
                connection.close()
                return
            selector.get_key(connection).data[:] = time.perf_counter(), b""
            connection.sendall(following)

        connections = [socket.create_connection(("127.0.0.1", port)) for _ in range(clients)]
        started = time.perf_counter()
        for connection in connections:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(connection, selectors.EVENT_READ, [])
            proceed(connection)
        while selector.get_map():
            for key, _ in selector.select():
                if not (received := key.fileobj.recv(65536)):
                    raise ConnectionError("The server closed a connection.")
                key.data[1] += received
                head, _, body = key.data[1].partition(b"\r\n\r\n")
                if body and len(body) == int(head.partition(b"content-length: ")[2].partition(b"\r")[0]):
                    if not head.startswith(b"HTTP/1.1 200"):
                        raise RuntimeError(key.data[1].decode())
                    load.latencies.append(time.perf_counter() - key.data[0])
                    proceed(key.fileobj)
    load.seconds = time.perf_counter() - started
    return load
