"""Routes that take records in."""

import logging
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ...engine.intake import together
from ...engine.intake.batch import JsonLines, Records
from ...engine.intake.sources import array_length
from ...schemas.values import MAX_ID
from .answers import answer
from .callers import Caller, Refused
from .limits import MAX_RECORDS, read_body
from .service import Service

Reader = Callable[[bytes, str], JsonLines | Records]
"""Makes a batch of a body and its origin."""

_INLINE_BYTES = 256_000


def add_intake(app: FastAPI, service: Service, path: str, read: Reader, summary: str, body: dict[str, Any]) -> None:
    """Accept records at `path` from any credential, within the limits. `body` is the JSON Schema for the docs."""
    origin = f"POST {path}"  # The template, since a path may hold a key.

    def read_large(data: bytes) -> JsonLines | Records:
        # Millions of tiny items would take seconds and a gigabyte to parse, only to be refused.
        if data.count(b",") >= MAX_RECORDS and array_length(data) > MAX_RECORDS:
            raise _too_many()
        return read(data, origin)

    async def endpoint(request: Request) -> Response:
        caller = service.caller(request)
        study = _study(request, caller)
        with service.room.share(request, caller) as share:
            data = await read_body(request, share)
            is_small = len(data) < _INLINE_BYTES
            batch = within_limit(read(data, origin) if is_small else await run_in_threadpool(read_large, data))
            if caller.screen:
                batch = await run_in_threadpool(caller.screen, batch)
            committed = service.committer.submit(together.Request(batch, study, caller.writer), len(data))
            try:
                return answer(await committed)
            except Exception as error:
                logging.getLogger("ostensive").error("A commit failed: %s", error)
                raise Refused(503, "The store could not commit this request. Send it again.", 5) from error

    service.direct.add("POST", path, endpoint)
    documented = {
        "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
        "parameters": [
            {"name": name, "schema": {"type": "string"}, "description": description}
            | ({"in": "path", "required": True} if f"{{{name}}}" in path else {"in": "query"})
            for name, description in (
                ("key", "A write key, for senders that cannot set a header."),
                ("study", "With the admin key, the study of records that name none."),
            )
        ],
    }
    description = "Answers `{accepted, duplicates, rejected}` after the commit, with the first `rejections` if any."
    app.post(path, name=path, summary=summary, description=description, tags=["Logging"], openapi_extra=documented)(
        endpoint
    )


def _study(request: Request, caller: Caller) -> str:
    named = request.query_params.get("study") if request.scope["query_string"] else None
    if named and named != caller.study and not caller.admin:
        raise Refused(403, f"This key belongs to the study {caller.study!r}.")
    if named and len(named) > MAX_ID:
        raise Refused(400, f"A study's name may have {MAX_ID:,} characters.")
    return named or caller.study


def within_limit(batch: JsonLines | Records) -> JsonLines | Records:
    if batch.size > MAX_RECORDS:
        raise _too_many()
    return batch


def _too_many() -> Refused:
    return Refused(413, f"A request may hold {MAX_RECORDS:,} records. Send them in parts.")
