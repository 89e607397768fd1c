"""The OpenAPI description, and a page that shows it with no script and nothing from another site."""

from functools import cache
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from jinja2 import Environment
from starlette.responses import HTMLResponse

from ....schemas.validation import json_schema
from ..service import Service

_ERRORS = {
    "400": "The request cannot be carried out as given.",
    "401": "The key is missing, unknown or revoked.",
    "403": "The key may not do this.",
    "404": "Something named in the request does not exist.",
    "413": "The request is too large.",
    "429": "Too many requests, or the server is overloaded. Send it again after `Retry-After` seconds.",
}


def add_routes(app: FastAPI, service: Service) -> None:
    @cache
    def described() -> dict[str, Any]:
        api = get_openapi(title=app.title, version=app.version, routes=app.routes)
        record = _moved(json_schema())
        error = {"type": "object", "properties": {"error": {"type": "string"}}}
        api["components"] = {
            "schemas": record.pop("$defs") | {"Record": record},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": {
                status: {"description": text, "content": {"application/json": {"schema": error}}}
                for status, text in _ERRORS.items()
            },
        }
        api["security"] = [{"key": []}]
        for route in (route for methods in api["paths"].values() for route in methods.values()):
            if route.get("security") != []:
                route["responses"] |= {status: {"$ref": f"#/components/responses/{status}"} for status in _ERRORS}
        return api

    app.openapi = described

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        template = Path(__file__).with_name("docs.html").read_text(encoding="utf-8")
        return HTMLResponse(Environment(autoescape=True).from_string(template).render(api=described()))


def _moved(schema: Any) -> Any:
    """With its references pointing where OpenAPI keeps definitions."""
    if isinstance(schema, dict):
        return {name: _moved(value) for name, value in schema.items()}
    if isinstance(schema, list):
        return [_moved(item) for item in schema]
    return schema.replace("#/$defs/", "#/components/schemas/") if isinstance(schema, str) else schema
