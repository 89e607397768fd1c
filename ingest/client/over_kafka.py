"""Delivering records to a Kafka topic."""

from collections import defaultdict
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError, MessageSizeTooLargeError

from ..kafka.settings import checked_settings, connect
from .outbox import Counts, Entry, TooLarge, Unavailable

WAIT_SECONDS = 150
"""Longer than the producer's own `delivery_timeout_ms`, so that it gives up first."""


class OverKafka:
    def __init__(self, servers: str, topic: str, settings: dict[str, Any]) -> None:
        self._topic = topic
        self._settings = {"linger_ms": 5, "batch_size": 262_144, "max_block_ms": 10_000}
        self._settings |= checked_settings(servers, topic, settings)
        self._producer: KafkaProducer | None = None

    def deliver(self, entries: list[Entry]) -> Counts:
        """One message for each session, with a record to a line."""
        lines = defaultdict(list)
        for entry in entries:
            lines[entry.key].append(entry.line)
        try:
            producer = self._producer = self._producer or connect(KafkaProducer, self._settings)
            sent = [
                producer.send(self._topic, b"\n".join(part), key.encode(errors="replace"))
                for key, part in lines.items()
            ]
            for message in sent:
                message.get(WAIT_SECONDS)
        except MessageSizeTooLargeError as error:
            raise TooLarge(f"Kafka refused it: {error}") from None
        except (KafkaError, OSError) as error:
            # Some failures leave an idempotent producer unusable.
            self.close()
            raise Unavailable(f"Kafka did not take them: {error}") from None
        return Counts(accepted=len(entries))

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            producer.close(timeout=1)
