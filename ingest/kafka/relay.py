"""Passing documents and tombstones to the other servers of a group.

Each server has only some partitions of the topic, but needs the whole collection and must know of every erasure. So
it publishes its documents and what its `forget` leaves to a second topic, which every server reads whole. It reads
its own messages too, so that all end on the same version of a document that two of them changed at once.
"""

from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import TopicAlreadyExistsError, TopicAuthorizationFailedError
from pydantic_core import to_json

from ...engine.custody.erasure import carry_out, of_marked
from ...engine.custody.tombstones import Tombstones, as_frame, keep
from ...engine.intake.together import Group
from ...engine.store import Store, erasing
from ...engine.store.offsets import read_offsets, write_offsets
from ...engine.store.relaying import documents_after
from .persistence import Persistent
from .settings import connect

RELAYED = "kafka-group"
DOCUMENTS_AT_ONCE = 2_000
MAX_MESSAGE_BYTES = 64_000_000


class Relay:
    def __init__(self, store: Store, settings: Mapping[str, Any], topic: str) -> None:
        self.topic = f"{topic}.shared"
        self.thread = Persistent(f"Writing the Kafka topic {self.topic}", self._work)
        self._store = store
        self._settings = {"linger_ms": 5, "batch_size": 262_144, "max_request_size": MAX_MESSAGE_BYTES, **settings}
        self._settings |= {"max_block_ms": 5_000, "request_timeout_ms": 10_000, "delivery_timeout_ms": 20_000}
        # Its progress through the store is kept as if the store were a partition. No topic can have this name.
        self._progress = f"relayed to {self.topic}"
        self._tombstones_sent: set[tuple[Any, ...]] = set()
        self._tombstones_seen: object = None

    def _work(self) -> None:
        # Compaction keeps the latest message for each key for ever, so a server that joins later gets them all.
        configs = {"cleanup.policy": "compact", "max.message.bytes": str(MAX_MESSAGE_BYTES)}
        with (
            closing(connect(KafkaAdminClient, self._settings)) as admin,
            suppress(TopicAlreadyExistsError, TopicAuthorizationFailedError),
        ):
            topics: Any = {self.topic: {"num_partitions": 1, "configs": configs}}
            admin.create_topics(topics)
        producer = connect(KafkaProducer, self._settings)
        try:
            while not self.thread.stopping.is_set():
                self._send_tombstones(producer)
                is_behind = self._send_documents(producer)
                self.thread.is_working()
                self.thread.stopping.wait(0 if is_behind else 0.5)
        finally:
            producer.close(timeout=1)

    def _send_documents(self, producer: KafkaProducer) -> bool:
        store = self._store
        with store.opened():
            position = read_offsets(store.log_file, self._progress).get(0, 0)
            documents = documents_after(store.log_file, position, RELAYED, DOCUMENTS_AT_ONCE)
        if documents.height:
            self._publish(producer, documents.drop("position").iter_rows(named=True), ("collection", "doc_id"))
            with store.opened(), store.writing:
                write_offsets(store.log_file, self._progress, {0: documents["position"][-1]})
        return documents.height == DOCUMENTS_AT_ONCE

    def _send_tombstones(self, producer: KafkaProducer) -> None:
        """All of them once after each start, since they have no order to resume from, and then the new ones.

        Those that were imported are left out, because the others would erase by them, and an import never deletes.
        """
        with self._store.opened():
            # Only `forget` makes them, and it makes a new file too.
            if (state := self._store.file_id) == self._tombstones_seen:
                return
            own = set(erasing.orders(self._store).filter("own").drop("own").iter_rows())
        new = own - self._tombstones_sent
        records = ({"type": "tombstone", "study": study, "name": name, "timestamp": time} for study, name, time in new)
        self._publish(producer, records, ("study", "name", "timestamp"))
        self._tombstones_sent, self._tombstones_seen = own, state

    def obey(self, group: Group) -> None:
        """Erase what another server's `forget` covers. The offset is stored afterwards, so a crash repeats this."""
        store, events = self._store, group.prepared.events
        if events is None or (events := events.filter(type="tombstone")).is_empty():
            return
        told = {(row["study"], row["name"], row.get("timestamp")) for row in events.iter_rows(named=True)}
        with store.opened():
            earlier = set(erasing.orders(store).drop("own").iter_rows())
            if not (new := list(told - earlier)):
                return
            # With the earlier ones, because some work only in pairs, which may have come in different batches.
            ordered = Tombstones()
            ordered.add(told | earlier)
            with store.alone(), store.writing:
                keep(store, new)
                carry_out(store, of_marked(store, ordered), dry_run=False)
                erasing.add_orders(store, as_frame(new))

    def _publish(self, producer: KafkaProducer, records: Iterable[dict[str, Any]], key: tuple[str, ...]) -> None:
        sent = [
            producer.send(
                self.topic,
                to_json({name: value for name, value in record.items() if value is not None}),
                to_json([record["type"], *(record[name] for name in key)]),
            )
            for record in records
        ]
        for message in sent:
            message.get(30)
