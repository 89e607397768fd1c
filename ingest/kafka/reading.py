"""Storing one topic's messages, each exactly once.

The store's offsets are written in the transaction that stores the records, and say where reading starts. Nothing
else is relied on after a failure: the connection is dropped with whatever it had fetched, and made again.
"""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer
from kafka.structs import OffsetAndMetadata, TopicPartition

from ...engine.intake.together import Group, Request, append_together
from ...engine.store import Store
from ...engine.store.offsets import read_offsets, write_offsets
from .messages import batches_of_messages
from .persistence import Persistent, logger
from .settings import connect

HELD_MESSAGES = 20_000
HELD_BYTES = 16_000_000
CHECK_SECONDS = 1.0
ANSWER_MS = 5_000
JOIN_MS = 2_000

DEFAULTS = {
    "session_timeout_ms": 15_000,
    "heartbeat_interval_ms": 1_000,
    "isolation_level": "read_committed",
    "metadata_max_age_ms": 30_000,
}
FIXED = {"enable_auto_commit": False, "auto_offset_reset": "none", "key_deserializer": None, "value_deserializer": None}
"""With `none`, an offset that the broker no longer has is an error, and is noticed on connecting again."""


class Reader:
    def __init__(
        self, store: Store, settings: Mapping[str, Any], topic: str, group: str | None, study: str, writer: str
    ) -> None:
        self.store, self.topic, self.study, self.writer = store, topic, study, writer
        self.group = group or f"ostensive-{store.store_id}"
        self.is_shared = group is not None
        self.lag: int | None = None
        self.partitions: list[int] = []
        self.missed = 0
        """Messages that the broker deleted before they were stored."""
        self.before_commit: Callable[[Group], None] = lambda group: None
        self.thread = Persistent(f"Reading the Kafka topic {topic}", self._work)
        # A member that comes back under its old name gets its partitions at once, without waiting to be timed out.
        member = {"group_id": self.group, "group_instance_id": f"ostensive-{store.store_id}"}
        self._settings = DEFAULTS | dict(settings) | FIXED | member

    def _work(self) -> None:
        consumer = connect(KafkaConsumer, self._settings)
        try:
            with closing(_Reading(self, consumer)) as reading:
                reading.run()
        except BaseException:
            self.lag = None
            raise
        finally:
            consumer.close(autocommit=False, timeout_ms=2_000)


class _Reading(ConsumerRebalanceListener):
    """One connection. It goes on fetching while the previous messages are being stored."""

    def __init__(self, reader: Reader, consumer: KafkaConsumer) -> None:
        self._reader, self._consumer, self._store = reader, consumer, reader.store
        self._internals: Any = consumer
        """For its private parts, and for the arguments that published type stubs, made for version 2, lack."""
        self._writer = ThreadPoolExecutor(1, "ostensive-kafka-commit")
        self._storing: Future[dict[int, int]] | None = None
        self._storing_count = 0
        self._held: list[Request] = []
        self._held_count = self._held_bytes = 0
        self._reached: dict[int, int] = {}
        self._stored: dict[int, int] = {}
        self._announced: dict[int, int] = {}
        self._assignments = self._positioned = 0
        self._name = ""

    # These two run on the network thread while `poll` waits, so they must not wait for the broker themselves.
    def on_partitions_revoked(self, revoked: Any) -> None:
        if self._reader.is_shared:
            # The commit is sent ahead of the request to rejoin, so the next owner starts where this store ends.
            self._settle()
            self._announce()

    def on_partitions_assigned(self, assigned: Any) -> None:
        for partition in assigned:
            self._consumer.pause(partition)
            # Any position stops the library from asking for one. The real one follows before it resumes.
            self._consumer.seek(partition, 0)
        self._assignments += 1

    def run(self) -> None:
        self._consumer.subscribe([self._reader.topic], listener=self)
        # This also fetches the topic's partitions, without which the first assignment would be empty.
        self._check()
        check_at = 0.0
        while not self._reader.thread.stopping.is_set():
            self._join()
            self._hold(self._consumer.poll(5 if self._storing else 200, HELD_MESSAGES))
            is_full = self._held_count >= HELD_MESSAGES or self._held_bytes >= HELD_BYTES
            if self._positioned != self._assignments:
                self._position()
                check_at = 0.0
            elif is_full or self._storing is None or self._storing.done():
                self._hand_over()
                self._announce()
            if time.monotonic() > check_at:
                self._check()
                check_at = time.monotonic() + CHECK_SECONDS
        self._settle()
        if self._stored and self._reader.is_shared:
            self._consumer.commit(self._announcement(), timeout_ms=2_000)

    def close(self) -> None:
        self._writer.shutdown()
        self._held, self._storing, self._stored, self._announced = [], None, {}, {}

    def _join(self) -> None:
        """See any rebalance through.

        When a poll times out during one, kafka-python 3.0 discards the outcome. It then either starts another or,
        if new partitions were the cause, is left for good with its old ones and no heartbeat.
        """
        coordinator = self._internals._coordinator
        if coordinator.rejoining:
            coordinator.request_rejoin()
        while coordinator.need_rejoin() and not self._reader.thread.stopping.is_set():
            if coordinator.ensure_active_group(JOIN_MS) or coordinator.coordinator_unknown():
                return
            coordinator.request_rejoin()

    def _hold(self, polled: Mapping[TopicPartition, list[Any]]) -> None:
        study, writer = self._reader.study, self._reader.writer
        for (topic, partition), messages in polled.items():
            batches = batches_of_messages(messages, f"Kafka {topic}, partition {partition}")
            self._held += [Request(batch, study, writer, keeps_envelope=False) for batch in batches]
            self._held_count += len(messages)
            self._held_bytes += sum(message.serialized_value_size for message in messages)
            self._reached[partition] = messages[-1].offset + 1

    def _hand_over(self) -> None:
        """Wait for the commit that is under way, and start the next."""
        if self._storing:
            self._stored |= self._storing.result()
            self._storing, self._storing_count = None, 0
        if self._held:
            self._storing = self._writer.submit(self._commit, self._held, self._reached)
            self._storing_count = self._held_count
            self._held, self._held_count, self._held_bytes, self._reached = [], 0, 0, {}

    def _settle(self) -> None:
        while self._held or self._storing:
            self._hand_over()

    def _commit(self, requests: list[Request], reached: dict[int, int]) -> dict[int, int]:
        group = Group(requests)
        self._reader.before_commit(group)
        with self._store.opened():
            append_together(self._store, group, lambda: write_offsets(self._store.log_file, self._name, reached))
        return reached

    def _announce(self) -> None:
        if self._announced != self._stored:
            self._announced = dict(self._stored)
            self._consumer.commit_async(self._announcement())

    def _announcement(self) -> dict[TopicPartition, OffsetAndMetadata]:
        """What to tell the group, for its other servers and for Kafka's own tools."""
        return {
            TopicPartition(self._reader.topic, partition): OffsetAndMetadata(offset, self._store.store_id, -1)
            for partition, offset in self._stored.items()
        }

    def _topic_name(self) -> str:
        """With the topic's id, because offsets mean nothing in a topic that was made again under the same name."""
        return f"{self._reader.topic}:{self._internals._cluster.topic_id(self._reader.topic) or ''}"

    def _position(self) -> None:
        self._settle()
        self._stored, self._announced = {}, {}
        self._positioned, partitions = self._assignments, sorted(self._consumer.assignment())
        firsts = self._internals.beginning_offsets(partitions, ANSWER_MS) if partitions else {}
        ends = self._internals.end_offsets(partitions, ANSWER_MS) if partitions else {}
        self._name = self._topic_name()
        with self._store.opened():
            stored = read_offsets(self._store.log_file, self._name)
        for partition in partitions:
            offset = stored.get(partition.partition)
            if self._reader.is_shared:
                theirs: Any = self._consumer.committed(partition, metadata=True, timeout_ms=ANSWER_MS)
                if theirs and theirs.metadata != self._store.store_id:
                    offset = max(offset or 0, theirs.offset)
            if offset is not None and offset < firsts[partition]:
                self._skip(partition, offset, firsts[partition])
            # Past the end, the broker has lost some of its log. What is read again is recognised as duplicates.
            is_there = offset is not None and firsts[partition] <= offset <= ends[partition]
            start = offset if offset is not None and is_there else firsts[partition]
            self._consumer.seek(partition, start)
            if start == stored.get(partition.partition):
                self._stored[partition.partition] = start
        self._reader.partitions = [partition.partition for partition in partitions]
        self._consumer.resume(*partitions)

    def _skip(self, partition: TopicPartition, offset: int, first: int) -> None:
        self._reader.missed += first - offset
        logger.warning(
            "Kafka deleted offsets %d to %d of %s, partition %d, before they were stored. Raise the topic's retention.",
            offset,
            first - 1,
            *partition,
        )
        with self._store.opened(), self._store.writing:
            write_offsets(self._store.log_file, self._name, {partition.partition: first})

    def _check(self) -> None:
        """Polling is silent during an outage, so ask the broker something. Its answer also gives the lag."""
        partitions = sorted(self._consumer.assignment())
        ends = self._internals.end_offsets(partitions or [TopicPartition(self._reader.topic, 0)], ANSWER_MS)
        if not self._positioned:
            return
        if partitions and self._topic_name() != self._name:
            raise ConnectionError("the topic was deleted and made again")
        unread = sum(max(ends[each] - (self._consumer.position(each, ANSWER_MS) or 0), 0) for each in partitions)
        self._reader.lag = unread + self._held_count + self._storing_count
        self._reader.thread.is_working()
