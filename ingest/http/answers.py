"""Results and errors as JSON."""

import json
from collections.abc import Sequence
from typing import Any

from starlette.responses import JSONResponse, Response

from ...engine import NotFound
from ...engine.results import Summary
from ...engine.tables import to_json
from .callers import Refused

NOTES_HEADER = "Ostensive-Notes"
_NOTES_BYTES = 3_000


def answer(result: Any, notes: Sequence[str] = ()) -> Response:
    """What the CLI prints with `--output json`. What it says on standard error goes in a header, or in `rejections`."""
    if isinstance(result, Summary):
        listed = {"rejections": [_rejection(each) for each in result.rejections]} if result.rejections else {}
        text = json.dumps(result | listed)
    else:
        text = to_json(result)
    response = Response(text.encode(errors="replace"), media_type="application/json")
    if notes:
        shown = [note[:400] for note in notes]
        # Proxies refuse long headers.
        while len(header := json.dumps(shown)) > _NOTES_BYTES:
            shown.pop()
        response.headers[NOTES_HEADER] = header
    return response


def _rejection(rejection: Any) -> dict[str, Any]:
    return {"line": rejection.line, "field": rejection.field, "reason": rejection.reason}


def failure(error: Exception) -> Response:
    body = {"error": str(error).encode(errors="replace").decode()}
    if isinstance(error, Refused):
        return JSONResponse(body, error.status, error.headers)
    return JSONResponse(body, 404 if isinstance(error, NotFound) else 400)
