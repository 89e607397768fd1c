"""One record of ours for each UBI query or event.

The result depends on that item alone. So it is the same live and from a file, in any order, and a second copy is
recognised as a duplicate. Whatever is not mapped to a field is kept under `attributes`.
"""

import hashlib
import json
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

from pydantic_core import from_json

from ...engine.intake.batch import Unreadable
from ...engine.intake.rows import as_sent
from ...schemas.validation import is_absent
from ...schemas.values import MAX_INTEGER

Kind = Literal["query", "event"]

NO_TEXT = " "
"""The text of a search with an empty box, since the empty string would be an absent value."""

# The list of hits has had each of these names.
_HITS = ("query_response_hit_ids", "query_response_object_ids", "query_response_objects_ids")


def convert(item: object, kind: Kind | None = None, received: datetime | None = None) -> dict[str, Any] | Unreadable:
    """`received` is the time of a query that gives none, as UBI allows."""
    if not isinstance(item, dict):
        return item if isinstance(item, Unreadable) else Unreadable(as_sent(item), "should be a JSON object")
    rest = {name: value for name, value in item.items() if not is_absent(value)}
    if kind == "event" or "action_name" in item:
        if "action_name" not in rest:
            return Unreadable(as_sent(item), "is missing", "action_name")
        details = _object(rest.get("event_attributes"))
        record = _event(rest, details)
    elif is_query(item) or (kind == "query" and "query_id" in rest):
        details = _object(rest.get("query_attributes"))
        record = _query(rest)
        if received:
            rest.setdefault("timestamp", received.isoformat())
    else:
        return Unreadable(as_sent(item), "is missing (a UBI query has it, and an event has action_name)", "user_query")
    for name in ("timestamp", "query_id", "client_id", "session_id", "user_id"):
        if name in rest:
            record[name] = rest.pop(name)
        elif name != "timestamp" and not is_absent(details.get(name)):
            record[name] = details[name]
    if "session_id" not in record and "client_id" not in record:
        record["client_id"] = _stand_in(record, item)
    return record | {"attributes": rest}


def is_query(item: dict[str, Any]) -> bool:
    return not item.keys().isdisjoint(("user_query", "query_attributes", *_HITS))


def _query(rest: dict[str, Any]) -> dict[str, Any]:
    request = _object(rest.get("query"))
    hits = next((rest.pop(name) for name in _HITS if name in rest), None)
    skipped = _count(request.get("from"))
    if skipped and hits is not None:
        return {"type": "page", "results": hits, "first_rank": skipped + 1}
    record = {"type": "query", "text": rest.pop("user_query", NO_TEXT)}
    if _count(request.get("size")) == 0:
        # It asked only for facets or a count, so it says nothing of the results and is no search by itself.
        return record | {"provisional": True}
    return record | {"results": hits}


def _event(rest: dict[str, Any], details: dict[str, Any]) -> dict[str, Any]:
    action = rest.pop("action_name")
    doc_id = _object(details.get("object")).get("object_id")
    has_document = type(doc_id) in (str, int) and doc_id != ""
    if action == "view" and has_document:
        return {"type": "view", "doc_id": doc_id}
    record: dict[str, Any] = {"type": "custom", "name": action}
    if action in ("click", "click_through") and has_document:
        record = {"type": "click", "doc_id": doc_id}
    ordinal = _object(details.get("position")).get("ordinal")
    # Version 1.0 has `ordinal: {index: n}`.
    record["ordinal"] = _count(ordinal.get("index") if isinstance(ordinal, dict) else ordinal)
    if record["ordinal"] is not None and isinstance(rest.get("application"), str):
        record["application"] = rest.pop("application")
    return record


def _stand_in(record: dict[str, Any], item: dict[str, Any]) -> str:
    """A client for a record that names none. Strangers must not be pooled in one session."""
    for name in ("user_id", "query_id"):
        if name in record:
            return f"{name.removesuffix('_id')}:{record[name]}"
    text = json.dumps(item, sort_keys=True, default=str)
    return f"anonymous:{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}"


def _object(value: object) -> dict[str, Any]:
    """The search request is logged as JSON text, and some clients write the attributes so too."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = from_json(value)
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < MAX_INTEGER and value % 1 == 0:
        return int(value)
    return None
