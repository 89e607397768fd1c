"""From a Kafka topic to the disk, against a real broker on loopback that shares the machine.

The topic holds `workloads.events`, one to a message, keyed by session over four partitions. Ours is a real server,
which validates, de-duplicates and syncs them. The peer is a kafka-python loop that only polls, with the same size of
poll. Both are timed from their first messages to their last, so that neither is charged for connecting. Ours is
measured again once the store has been filled (with 10 million events at the large size), against its time before.
"""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from kafka import KafkaConsumer, KafkaProducer
from ostensive.app import connect
from ostensive.ingest.kafka.reading import HELD_MESSAGES

from tests.broker import Broker
from tests.serving import Server

from .. import workloads
from ..harness import Comparison, PeerMissing

SIZES = {"small": (150_000, 300_000), "large": (500_000, 10_000_000)}
"""Messages, and events stored beforehand."""


def _filled_topic(broker: Broker, count: int, first: int) -> str:
    topic, events = broker.topic(4), workloads.events(count, first=first)
    with KafkaProducer(bootstrap_servers=broker.address, linger_ms=50, batch_size=262_144) as producer:
        for session, line in zip(events["session_id"], workloads.json_lines(events), strict=True):
            producer.send(topic, line.encode(), session.encode())
        producer.flush()
    return topic


def _polled(broker: Broker, topic: str, count: int) -> Iterator[int]:
    options = {"auto_offset_reset": "earliest", "metrics_enabled": False}
    with KafkaConsumer(topic, bootstrap_servers=broker.address, **options) as consumer:
        done = 0
        while done < count:
            done += sum(map(len, consumer.poll(200, HELD_MESSAGES).values()))
            yield done


def _stored(broker: Broker, topic: str, count: int, directory: Path) -> Iterator[int]:
    with Server(directory, "--kafka", broker.address, "--topic", topic) as server:
        done = 0
        while done < count:
            time.sleep(0.05)
            metrics = server.metrics()
            if metrics["ostensive_records_duplicate_total"] or metrics["ostensive_records_rejected_total"]:
                raise RuntimeError("The server did not store every event.")
            yield (done := int(metrics["ostensive_records_accepted_total"]))


def _seconds_each(progress: Iterator[int]) -> float:
    (started, first), *_, (ended, last) = ((time.perf_counter(), done) for done in progress if done)
    return (ended - started) / (last - first)


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    if not (shutil.which("java") and shutil.which("mvn")):
        raise PeerMissing("needs Java and Maven, for Apache Kafka")
    count, stored = SIZES[size]
    with Broker(scratch / "kafka") as broker:
        topic = _filled_topic(broker, count, 100_000_000)
        peer = min(_seconds_each(_polled(broker, topic, count)) for _ in range(2))
        empty = _seconds_each(_stored(broker, topic, count, scratch / "empty"))
        yield Comparison(f"Kafka to disk, each of {count:,} messages", empty, "a bare poll loop", peer, 0.6)

        with connect(scratch / "filled") as workspace:
            for first in range(0, stored, 500_000):
                workspace.append(workloads.events(min(500_000, stored - first), first=first))
        filled = _seconds_each(_stored(broker, topic, count, scratch / "filled"))
        yield Comparison(f"Kafka to disk, {stored:,} events stored, each", filled, "an empty store", empty, 0.75)
