"""Logging as OpenSearch User Behavior Insights clients do."""

from datetime import UTC, datetime
from functools import partial

from fastapi import FastAPI
from pydantic_core import from_json

from ....engine.intake.batch import Records, Unreadable
from ....engine.intake.rows import RawJson, as_sent
from ....engine.intake.sources import batch_of_message
from ...ubi import Kind, convert
from ..intake import add_intake, within_limit
from ..service import Service

_ROUTES: dict[str, Kind] = {"ubi_queries": "query", "ubi_events": "event"}


def add_routes(app: FastAPI, service: Service) -> None:
    body = {"type": "array", "items": {"type": "object"}}
    for name, kind in _ROUTES.items():
        read, summary = partial(_read, kind), f"Log UBI {name.removeprefix('ubi_')}"
        add_intake(app, service, f"/{name}", read, summary, body)
        add_intake(app, service, f"/ubi/{{key}}/{name}", read, f"{summary}, with the key in the base URL", body)


def _read(kind: Kind, data: bytes, origin: str) -> Records:
    batch = within_limit(batch_of_message(data, origin))
    if isinstance(batch, Records):
        return batch
    received = datetime.now(UTC)
    lines = {number: line for number, line in enumerate(batch.data.split(b"\n"), 1) if line.strip()}
    return Records([convert(_item(line), kind, received) for line in lines.values()], origin, list(lines))


def _item(line: bytes) -> object:
    try:
        return from_json(line)
    except ValueError as error:
        return Unreadable(as_sent(RawJson(line)), f"is not valid JSON: {error}")
