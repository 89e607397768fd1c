"""The search page, and the calls with which it searches. It logs through /api/v1/events, as any app would."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import FastAPI
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response

from ....engine.feedback.related import related_searches
from ....engine.store import Store
from ....ingest.http.callers import Refused
from ....ingest.http.limits import read_body
from ....ingest.http.service import Service
from ....ingest.studies.assignments import Assignment, assignments_of, begin, is_forgotten
from ....ingest.studies.progress import standing_of
from ....ingest.studies.register import Participant, holder_of
from ... import search as page
from ...search import reading, searching
from ...search.screens import screen_of

RELATED = 6
_FILES = {path.name: path for path in (Path(page.__file__).parent / "static").iterdir()}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _Asked(BaseModel):
    """What any of the calls may give."""

    session_id: searching.Text = ""
    place: int = 0
    timestamp: Annotated[int, Field(ge=0, lt=10**14)] = 0
    doc_id: searching.Text = ""
    text: searching.Text = ""
    search: searching.Search = searching.Search()


def _assignment(store: Store, participant: Participant, asked: _Asked) -> Assignment:
    if (assignment := assignments_of(store, participant).get(asked.session_id)) is None:
        raise Refused(403, "This is not one of your sessions.")
    return assignment


def _begin(store: Store, participant: Participant, asked: _Asked) -> dict[str, Any]:
    standing = standing_of(store, participant)
    # The place guards against a second tab, which would otherwise start a later task unseen.
    if standing.stage in ("consent", "ready") and standing.place == asked.place:
        begin(store, participant, standing.place, asked.timestamp)
    return screen_of(store, participant)


def _document(store: Store, participant: Participant, asked: _Asked) -> dict[str, Any]:
    searching.open_session(store, _assignment(store, participant, asked))
    return reading.document(store, participant.study.design.collection, asked.doc_id, asked.text)


def _related(store: Store, participant: Participant, asked: _Asked) -> dict[str, Any]:
    assignment, design = _assignment(store, participant, asked), participant.study.design
    searching.open_session(store, assignment)
    if not assignment.condition.related_searches:
        raise Refused(403, "This search system does not offer that.")
    return {"queries": related_searches(store, design.name, design.collection, asked.text, RELATED)["query"].to_list()}


_Call = Callable[[Store, Participant, _Asked], dict[str, Any]]
_CALLS: dict[str, _Call] = {
    "screen": lambda store, participant, _: screen_of(store, participant),
    "begin": _begin,
    "search": lambda store, who, asked: searching.search(store, _assignment(store, who, asked), asked.search),
    "suggest": lambda store, who, asked: searching.suggestions(store, _assignment(store, who, asked)),
    "prepare": lambda store, who, asked: searching.prepare(store, _assignment(store, who, asked)),
    "document": _document,
    "related": _related,
}


def add_routes(app: FastAPI, service: Service) -> None:
    @app.get("/search", include_in_schema=False)
    async def without_slash() -> Response:
        return RedirectResponse("search/")

    @app.get("/search/{name:path}", include_in_schema=False)
    async def file(name: str) -> Response:
        if (path := _FILES.get(name or "index.html")) is None:
            raise Refused(404, "The search page has no such file.")
        return FileResponse(path, media_type=_TYPES[path.suffix], headers=_HEADERS)

    for name, call in _CALLS.items():
        service.direct.add("POST", f"/api/v1/participant/{name}", _endpoint(service, call))


def _endpoint(service: Service, call: _Call) -> Callable[[Request], Any]:
    gone = "This link does not work. It may be incomplete, or the study may have ended."

    def run(participant: Participant, asked: _Asked) -> Response:
        with service.store.opened() as store:
            if is_forgotten(store, participant):
                raise Refused(401, gone)
            return JSONResponse(call(store, participant, asked))

    async def endpoint(request: Request) -> Response:
        try:
            token = request.headers.get("authorization", "").partition(" ")[2]
            if (participant := holder_of(service.workspace.directory, token)) is None:
                raise Refused(401, gone)
            with service.room.share(request, service.caller(request)) as share:
                asked = _Asked.model_validate_json(await read_body(request, share) or b"{}")
                return await to_thread.run_sync(run, participant, asked, limiter=service.suggestions)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise Refused(400, f"{'.'.join(map(str, error['loc'])) or 'The body'}: {error['msg']}.") from None

    return endpoint
