"""The table of how far each partition has been stored. It is written in the transaction that stores the records."""

from collections.abc import Mapping

from .database import Database, literal


def read_offsets(log: Database, topic: str) -> dict[int, int]:
    return dict(log.run(f'SELECT "partition", next_offset FROM offsets WHERE topic = {literal(topic)}'))


def write_offsets(log: Database, topic: str, offsets: Mapping[int, int]) -> None:
    rows = ", ".join(f"({literal(topic)}, {partition:d}, {offset:d})" for partition, offset in offsets.items())
    # An update in place, because a delete and an insert for every commit would leave dead rows to scan.
    log.run(f"""
        MERGE INTO offsets USING (VALUES {rows}) AS reached (topic, "partition", next_offset) USING (topic, "partition")
        WHEN MATCHED THEN UPDATE SET next_offset = reached.next_offset WHEN NOT MATCHED THEN INSERT
    """)
