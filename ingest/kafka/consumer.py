"""Everything that a server runs for `--kafka`."""

import tomllib
from pathlib import Path
from typing import Any

from ...engine import OstensiveError
from ...engine.intake.append import DEFAULT_STUDY
from ...engine.store import Store
from .reading import FIXED, Reader
from .relay import RELAYED, Relay
from .settings import checked_settings

WRITER = "kafka"


class Consumer:
    def __init__(
        self,
        store: Store,
        servers: str,
        topic: str,
        group: str | None = None,
        settings: Path | None = None,
        study: str | None = None,
    ) -> None:
        """Without a `group`, the store has one of its own and so gets every partition."""
        try:
            connection = checked_settings(servers, topic, read_settings(settings) if settings else {})
        except ValueError as error:
            raise OstensiveError(str(error)) from None
        with store.opened():
            self._reader = Reader(store, connection, topic, group or None, study or DEFAULT_STUDY, WRITER)
            self._threads = [self._reader.thread]
            if group:
                relay = Relay(store, connection, topic)
                # Left to the reader, the broker would make the topic with its default, limited retention.
                existing = connection | {"allow_auto_create_topics": False}
                relayed = Reader(store, existing, relay.topic, None, DEFAULT_STUDY, RELAYED)
                relayed.before_commit = relay.obey
                self._threads += relay.thread, relayed.thread

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Store what has been fetched, and disconnect."""
        for thread in self._threads:
            thread.stopping.set()
        for thread in self._threads:
            thread.stop()

    def health(self) -> dict[str, Any]:
        reader = self._reader
        problem = next((thread.problem for thread in self._threads if thread.problem), None)
        state = "interrupted" if problem else "connecting" if reader.lag is None else "reading"
        return {
            "ok": state == "reading",
            "state": state,
            "problem": problem,
            "lag": reader.lag,
            "topic": reader.topic,
            "group": reader.group,
            "partitions": reader.partitions,
            "missed": reader.missed,
        }


def read_settings(path: Path) -> dict[str, Any]:
    try:
        given = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OstensiveError(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise OstensiveError(f'{path} should be TOML, such as security_protocol = "SSL": {error}.') from None
    for name in given.keys() & {*FIXED, "group_id", "group_instance_id"}:
        raise OstensiveError(
            f"{path} cannot set {name}: storing each record once depends on it. Name a group with --group."
        )
    return given
