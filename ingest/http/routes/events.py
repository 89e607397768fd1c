"""Logging in Ostensive's own format."""

from fastapi import FastAPI

from ....engine.intake.sources import batch_of_message
from ..intake import add_intake
from ..service import Service

_RECORD = {"$ref": "#/components/schemas/Record"}


def add_routes(app: FastAPI, service: Service) -> None:
    body = {"anyOf": [_RECORD, {"type": "array", "items": _RECORD}]}
    add_intake(app, service, "/api/v1/events", batch_of_message, "Log an object, an array or JSON Lines", body)
