"""The client that an application holds for as long as it runs."""

import atexit
import json
import os
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, Self

from .outbox import Counts, Entry, Outbox, Transport, logger
from .over_http import OverHttp
from .session import Session, new_id

_open: "weakref.WeakSet[Client]" = weakref.WeakSet()


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)


_encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode


class Client:
    """Queues records and delivers them from a thread of its own, in batches, until they are acknowledged.

    Only the constructor raises. What has to be dropped is counted in `counts` and said on the logger
    `ostensive.client`. With `block`, a full queue makes the caller wait instead, which suits scripts.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        kafka: str | None = None,
        topic: str = "ostensive",
        kafka_settings: Mapping[str, Any] | None = None,
        study: str | None = None,
        interval: float = 0.2,
        max_queue_bytes: int = 64_000_000,
        block: bool = False,
    ) -> None:
        if (url is None) == (kafka is None):
            raise ValueError("Give either a server's url or kafka='HOST:PORT'.")
        self._study, self._queueing = study, (max_queue_bytes, interval, block)
        self._http = (url, key or os.environ.get("OSTENSIVE_WRITE_KEY")) if url else None
        self._kafka = (kafka or "", topic, dict(kafka_settings or {}))
        self._latest = self._seq = 0
        self._begin()
        _open.add(self)

    def _begin(self) -> None:
        self._clock = threading.Lock()
        if self._http:
            self._transport: Transport = OverHttp(*self._http)
        else:
            from .over_kafka import OverKafka

            self._transport = OverKafka(*self._kafka)
        self._outbox = Outbox(self._transport, *self._queueing)
        # Registered on the outbox, so that a client that nobody holds any more still delivers.
        atexit.register(self._outbox.close, 5)

    @property
    def counts(self) -> Counts:
        return self._outbox.counts

    @property
    def problem(self) -> str | None:
        """Why the latest delivery failed; None if it did not."""
        return self._outbox.problem

    def session(self, session_id: str | None = None, **fields: Any) -> Session:
        """A new session, or the one with this id. The fields, such as `user_id`, go on each of its events."""
        return Session(self, new_id() if session_id is None else str(session_id), fields)

    def log(self, record: Mapping[str, Any] | str, /, **fields: Any) -> None:
        """Queue a record, or one of this type, giving it the id, sequence number and time that it lacks."""
        try:
            given = {"type": record} if isinstance(record, str) else dict(record)
            given = {name: value for name, value in (given | fields).items() if value is not None}
            if "session_id" in given or "client_id" in given:
                with self._clock:
                    self._latest, self._seq = max(self._latest, time.time_ns() // 1000), self._seq + 1
                    made = {"event_id": new_id(), "seq": self._seq, "timestamp": self._latest}
                # A caller who repeats an event under its own id must not have it changed by a new `seq`.
                given = {"timestamp": made["timestamp"]} | given if "event_id" in given else made | given
        except Exception as error:
            return self._outbox.drop(1, f"it is not a record ({error})")
        return self.send(given)

    def send(self, record: Mapping[str, Any]) -> None:
        """Queue a record as it is, but for the client's `study` if it names none."""
        try:
            if self._study and not record.get("study"):
                record = {**record, "study": self._study}
            key = record.get("session_id") or record.get("client_id") or record.get("doc_id") or ""
            self._outbox.put(Entry(str(key), _encode(record).encode()))
        except Exception as error:
            self._outbox.drop(1, f"it cannot be sent ({error})")

    def document(self, doc_id: str, text: str, **fields: Any) -> None:
        """Add a document to the collection, or change it. Over HTTP this takes the admin key."""
        self.log("document", doc_id=doc_id, text=text, **fields)

    def terms(self, session_id: str, *, timeout: float = 2.0, **options: Any) -> list[dict[str, Any]]:
        """Rows of `rank`, `term`, `score` and `basis` that reflect all that was logged. Empty after a failure."""
        deadline = time.monotonic() + timeout
        try:
            if not isinstance(self._transport, OverHttp):
                raise ValueError("suggestions come over HTTP, and this client writes to Kafka")
            if not self.flush(timeout):
                raise TimeoutError(self.problem or "the session's events are not acknowledged yet")
            options = {name: value for name, value in ({"study": self._study} | options).items() if value is not None}
            return self._transport.terms(session_id, options, max(deadline - time.monotonic(), 0.1))
        except Exception as error:
            logger.warning("Ostensive has no suggestions: %s", error)
            return []

    def flush(self, timeout: float | None = 10.0) -> bool:
        """Wait until all that was logged so far is acknowledged or dropped. False if time ran out first."""
        return self._outbox.flush(timeout)

    def close(self, timeout: float | None = 10.0) -> None:
        """Flush and stop. A program that ends normally does this by itself, waiting up to 5 seconds."""
        _open.discard(self)
        atexit.unregister(self._outbox.close)
        self._outbox.close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _after_fork() -> None:
    # A forked worker has none of its parent's threads, and must not share its sockets or send its queue again.
    for client in _open:
        atexit.unregister(client._outbox.close)
        client._begin()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
