"""User Behavior Insights exports: OpenSearch's bulk format, or plain JSON or JSON Lines."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...engine.intake.batch import Batch, Records
from ..ubi.conversion import convert, is_query
from . import Format
from .reading.objects import first_objects, objects
from .reading.sources import Source

RECORDS_AT_ONCE = 10_000


def recognises(source: Source) -> bool:
    items = [_unwrapped(item) for item in first_objects(source) if not _action(item)]
    # Other logs have an `action_name` or a `user_query` too, but not beside these.
    marked = sum(
        "type" not in item
        and ("action_name" in item or is_query(item))
        and not item.keys().isdisjoint(("query_id", "client_id", "event_attributes", "query_attributes"))
        for item in items
    )
    return 2 * marked > len(items)


def read(source: Source) -> Iterator[Batch]:
    records = _converted(source)
    while part := list(islice(records, RECORDS_AT_ONCE)):
        yield Records([record for _, record in part], source.name, [line for line, _ in part])


def _converted(source: Source) -> Iterator[tuple[int, object]]:
    for line, item in objects(source):
        if (action := _action(item)) == "delete":
            source.left_out["bulk requests to delete"] += 1
        elif not action:
            yield line, convert(_unwrapped(item))


def _action(item: object) -> str | None:
    """The verb of a line that says what the bulk API should do with the next."""
    if isinstance(item, dict) and len(item) == 1:
        [(verb, target)] = item.items()
        if verb in ("index", "create", "update", "delete") and isinstance(target, dict):
            return verb
    return None


def _unwrapped(item: Any) -> Any:
    """Dumps of an index hold each record under `_source`."""
    return item["_source"] if isinstance(item, dict) and isinstance(item.get("_source"), dict) else item


FORMAT = Format("ubi", recognises, read)
