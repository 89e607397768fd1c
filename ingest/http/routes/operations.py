"""A JSON route for every operation that can run in the server."""

from collections.abc import Awaitable, Callable
from typing import Any

from anyio import to_thread
from fastapi import FastAPI
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response

from ....engine import OstensiveError
from ....engine.notes import listening
from ....engine.operations.base import OPERATIONS, Operation
from ..answers import answer
from ..arguments import Arguments, is_scalar
from ..callers import NEEDS_ADMIN, Refused
from ..limits import Share, read_body
from ..service import Service
from ..suggestions import OPERATIONS_FOR_KEYS, suggest


def add_routes(app: FastAPI, service: Service) -> None:
    for operation in OPERATIONS.values():
        if operation.local or operation.name == "append":
            continue
        arguments, name = Arguments(operation), operation.name.replace("_", "-")
        method = "GET" if not operation.writes and all(map(is_scalar, operation.parameters)) else "POST"
        session = arguments.parameters.get("session")
        paths = [f"/api/v1/sessions/{{session:path}}/{name}"] if session else []
        paths += [] if session and session.required else [f"/api/v1/{name}"]
        summary, _, description = operation.help.partition("\n\n")
        endpoint = _endpoint(service, operation, arguments)
        if operation.name in OPERATIONS_FOR_KEYS:
            service.direct.add(method, paths[0], endpoint)
        for path in paths:
            app.add_api_route(
                path,
                endpoint,
                methods=[method],
                name=operation.name,
                summary=summary,
                description=description,
                tags=["One session" if "{" in path else "Changes" if operation.writes else "Analysis"],
                openapi_extra=_documented(arguments, method, "{" in path),
            )


def _endpoint(service: Service, operation: Operation, arguments: Arguments) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        caller = service.caller(request)
        is_suggestion = operation.name in OPERATIONS_FOR_KEYS and "session" in request.path_params
        if not caller.admin and not is_suggestion:
            raise Refused(403, NEEDS_ADMIN)
        if not caller.suggestions:
            raise Refused(403, "This key was not made for suggestions. See `ostensive keys create --suggestions`.")
        with service.room.share(request, caller) as share:
            given = arguments.in_query(request.query_params)
            if request.method == "POST":
                given |= await _in_body(request, share)
            checked = arguments.checked(given | request.path_params)

            def run() -> Response:
                notes: list[str] = []
                with listening(notes.append):
                    if caller.admin:
                        return answer(getattr(service.workspace, operation.name)(**checked), notes)
                    return answer(suggest(service, caller, operation.name, checked), notes)

            return await to_thread.run_sync(run, limiter=service.suggestions if is_suggestion else service.analyses)

    return endpoint


async def _in_body(request: Request, share: Share) -> dict[str, Any]:
    try:
        given = from_json(await read_body(request, share) or b"{}")
    except ValueError as error:
        raise OstensiveError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(given, dict):
        raise OstensiveError("The body should be a JSON object of arguments.")
    return given


def _documented(arguments: Arguments, method: str, in_session: bool) -> dict[str, Any]:
    schema = arguments.schema()
    required = schema.get("required", [])
    parameters = []
    for name, member in list(schema["properties"].items()):
        in_path = in_session and name == "session"
        if in_path or method == "GET":
            del schema["properties"][name]
            place = {"in": "path" if in_path else "query", "required": in_path or name in required}
            parameters.append({"name": name, "description": member.pop("description", ""), "schema": member} | place)
    schema["required"] = [name for name in required if name in schema["properties"]]
    body = {"requestBody": {"content": {"application/json": {"schema": schema}}}} if method == "POST" else {}
    return {"parameters": parameters} | body
