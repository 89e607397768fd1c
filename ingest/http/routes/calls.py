"""The route through which `connect` and the CLI run operations."""

from collections.abc import Iterator

from anyio import from_thread, to_thread
from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ....engine.errors import OstensiveError, unknown
from ....engine.notes import listening
from ....engine.operations.base import OPERATIONS
from ..service import Service
from ..wire import CALL_PATH, MEDIA_TYPE, encode, messages


def add_routes(app: FastAPI, service: Service) -> None:
    offered = {name: operation for name, operation in OPERATIONS.items() if not operation.local}

    @app.post(CALL_PATH + "/{name}", include_in_schema=False)
    async def call(name: str, request: Request) -> Response:
        """The first message holds the arguments. For `append` batches follow, read only as fast as they are stored."""
        service.require_admin(request)
        if name not in offered:
            raise unknown("operation", name, offered)
        stream = request.stream()

        async def next_chunk() -> bytes:
            try:
                return await anext(stream, b"")
            except ClientDisconnect:
                raise OstensiveError("The caller went away.") from None

        def chunks() -> Iterator[bytes]:
            return iter(lambda: from_thread.run(next_chunk), b"")

        def run() -> Response:
            notes: list[str] = []
            try:
                incoming = messages(chunks())
                arguments = next(incoming, None)
                if not isinstance(arguments, dict):
                    raise OstensiveError("This route is for `connect`. /docs lists the routes that take JSON.")
                if others := arguments.keys() - {parameter.name for parameter in offered[name].parameters}:
                    raise OstensiveError(f"The server's release of Ostensive has no {name}({min(others)}=...).")
                if name == "append":
                    arguments["records"] = incoming
                with listening(notes.append):
                    parts = encode((getattr(service.workspace, name)(**arguments), notes))
            except OstensiveError as error:
                return Response(b"".join(encode((error, notes))), 400, media_type=MEDIA_TYPE)
            return Response(b"".join(parts), media_type=MEDIA_TYPE)

        return await to_thread.run_sync(run, limiter=service.analyses)
