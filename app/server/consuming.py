"""Running the Kafka consumer beside the server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...ingest.http.service import Service
from ...ingest.kafka.consumer import Consumer


@contextmanager
def consuming(
    service: Service, servers: str, topic: str, group: str | None, settings: Path | None, study: str | None
) -> Iterator[None]:
    consumer = Consumer(service.store, servers, topic, group, settings, study)
    service.activity.sources["kafka"] = consumer.health
    consumer.start()
    try:
        yield
    finally:
        consumer.stop()
