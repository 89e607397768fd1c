"""Putting the API and the dashboard together."""

from asyncio import CancelledError
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...dashboard.mount import dashboard_app
from ...engine import OstensiveError
from ...ingest.http import routes as api_routes
from ...ingest.http.answers import NOTES_HEADER, failure
from ...ingest.http.callers import Refused
from ...ingest.http.service import Service, modules_of
from . import routes as app_routes
from .signin import SignedIn

_CROSS_ORIGIN = ("/api/", "/ubi_", "/ubi/", "/ostensive.js")


def application(service: Service) -> ASGIApp:
    dashboard = dashboard_app(service.workspace)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with dashboard.lifespan()(app):
            yield
            await service.committer.close()

    # FastAPI's own pages of docs would load scripts from another site into the dashboard's origin.
    app = FastAPI(title="Ostensive", version=version("ostensive"), lifespan=lifespan, docs_url=None, redoc_url=None)
    for kind in (Refused, OstensiveError, HTTPException):
        app.add_exception_handler(kind, _failed)
    for module in modules_of(api_routes) + modules_of(app_routes):
        module.add_routes(app, service)
    signed_in = SignedIn(dashboard, service)

    async def otherwise(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(_CROSS_ORIGIN):
            raise Refused(404, f"The API has no {scope['path'][:200]}. /docs lists its routes.")
        await signed_in(scope, receive, send)

    # As the router's last resort and not a mount, so that a wrong method on a route is still told as such.
    app.router.default = otherwise
    app.router.redirect_slashes = False

    async def api(scope: Scope, receive: Receive, send: Send) -> None:
        if (endpoint := service.direct.find(scope)) is None:
            await app(scope, receive, send)
            return
        try:
            response = await endpoint(Request(scope, receive))
        except (Refused, OstensiveError) as error:
            response = failure(error)
        await response(scope, receive, send)

    # Any page may call the API, which goes by keys and never by cookies.
    shared = CORSMiddleware(
        api, ["*"], ["GET", "POST"], ["*"], expose_headers=["Retry-After", NOTES_HEADER], max_age=7200
    )

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(_CROSS_ORIGIN):
            await app(scope, receive, send)
        else:
            # Only a server that is stopping cancels a request, after it has hung up on the sender.
            with suppress(CancelledError):
                await (shared if b"origin" in dict(scope["headers"]) else api)(scope, receive, send)

    return front


async def _failed(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = failure(Refused(error.status_code, f"{error.detail}."))
        response.headers.update(error.headers or {})
        return response
    return failure(error)
