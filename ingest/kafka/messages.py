"""Making batches of one partition's messages."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ...engine.intake.batch import JsonLines, Records
from ...engine.intake.sources import batch_of_message

_HAS_ID = re.compile(rb'\{[^{]*?"event_id": ?"[^"]').match


def batches_of_messages(messages: Sequence[Any], place: str) -> Iterator[JsonLines | Records]:
    """One for each message, because identical records are counted within a message.

    That does not apply to a record with an id. So a run of messages that are one such line each makes a single batch,
    which costs much less, and in which the line number is the offset.
    """
    runs = [
        message.offset - number if (value := message.value) and _HAS_ID(value) and b"\n" not in value else None
        for number, message in enumerate(messages)
    ]
    start = 0
    for run, members in groupby(runs):
        part = messages[start : (start := start + len(list(members)))]
        if run is None:
            yield from (batch_of_message(each.value or b"", f"{place}, offset {each.offset}") for each in part)
        else:
            yield JsonLines(b"\n".join([each.value for each in part]), f"{place} (line is offset)", part[0].offset)
