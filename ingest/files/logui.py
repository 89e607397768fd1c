"""LogUI's export. Each study names its own events, so without a mapping they are all kept as `custom` ones."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...engine.intake.batch import Batch, Records
from ...engine.notes import note
from . import Format
from .reading.objects import first_objects, objects
from .reading.paths import follow
from .reading.rows import bare
from .reading.sources import Source
from .reading.tables import OBJECTS_AT_ONCE, not_an_object

_ABOUT = {"user_id": ("userid", "participantid"), "condition": ("condition",), "task": ("task", "taskid")}
_KEPT = ("eventType", "eventDetails", "metadata", "applicationSpecificData")


def recognises(source: Source) -> bool:
    return any({"eventType", "eventDetails", "timestamps"} <= item.keys() for item in first_objects(source, 5))


def read(source: Source) -> Iterator[Batch]:
    note(
        f"{source.name}: LogUI's events are kept as `custom` events. To replay them as queries, clicks and judgements, "
        "import it with a mapping; `ostensive draft-mapping` starts one."
    )
    items = objects(source)
    while part := list(islice(items, OBJECTS_AT_ONCE)):
        records = [_record(item) if isinstance(item, dict) else not_an_object(item) for _, item in part]
        yield Records(records, source.name, [line for line, _ in part])


def _record(item: dict[str, Any]) -> dict[str, Any]:
    given = item.get("applicationSpecificData")
    study_data = {bare(key): value for key, value in given.items()} if isinstance(given, dict) else {}
    about = {
        field: next((study_data[key] for key in keys if key in study_data), None) for field, keys in _ABOUT.items()
    }
    return {
        "type": "custom",
        "name": follow(item, "eventDetails.name") or follow(item, "eventDetails.type") or item.get("eventType"),
        "session_id": item.get("sessionID"),
        "timestamp": follow(item, "timestamps.eventTimestamp"),
        **{field: value for field, value in about.items() if type(value) in (str, int)},
        "attributes": {key: item[key] for key in _KEPT if item.get(key)},
    }


FORMAT = Format("logui", recognises, read)
