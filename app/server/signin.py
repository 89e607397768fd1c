"""Keeping the dashboard and its websocket behind the admin key."""

import asyncio
import hashlib
import hmac
from urllib.parse import parse_qs, quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ...ingest.http.callers import Refused
from ...ingest.http.limits import read_body
from ...ingest.http.service import Service

COOKIE_SECONDS = 30 * 24 * 3600
RECHECK_SECONDS = 1
_FORM_BYTES = 4_096
_HEADERS = {
    "Content-Security-Policy": "img-src 'self' data: blob:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Sign in to Ostensive</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<body style="font: 16px/1.5 system-ui, sans-serif; max-width: 30rem; margin: 18vh auto; padding: 0 1rem">
<h1>Ostensive</h1><p>Open the link that <code>ostensive serve</code> printed, or enter the admin key.
<code>ostensive keys list</code> shows it.</p><p role="alert" style="color: #d33">{problem}</p>
<form method="post" style="display: flex; gap: .5rem"><input name="key" type="password" aria-label="Admin key"
placeholder="Admin key" required autofocus style="flex: 1; font: inherit; padding: .4rem">
<button style="font: inherit; padding: .4rem 1rem">Sign in</button></form></html>"""


class SignedIn:
    """Lets a browser through to `app` once it has shown the admin key. The cookie opens the dashboard, not the API."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        # Browsers share cookies between the ports of a host, so each data directory has its own name.
        self._cookie = f"ostensive-{hashlib.sha256(bytes(service.workspace.directory)).hexdigest()[:12]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        if scope["type"] == "websocket":
            if self._is_signed_in(connection) and _is_own_origin(connection):
                await self._while_signed_in(connection, receive, send)
            else:
                await WebSocketClose(1008)(scope, receive, send)
            return

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if "key" in connection.query_params or not self._is_signed_in(connection):
            app = await self._sign_in(Request(scope, receive))
        elif scope["method"] in ("GET", "HEAD") or _is_own_origin(connection):
            app = self._app
        else:
            raise Refused(403, "The dashboard takes changes only from its own pages.")
        await app(scope, receive, with_headers)

    async def _while_signed_in(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        """Serve a websocket, and close it when the admin key changes: a page keeps one open for as long as it likes."""
        is_closed = False

        async def checked_receive() -> Message:
            nonlocal is_closed
            receiving = asyncio.ensure_future(receive())
            try:
                while not is_closed:
                    await asyncio.wait([receiving], timeout=RECHECK_SECONDS)
                    if receiving.done() and receiving.result()["type"] != "websocket.receive":
                        return receiving.result()
                    if is_closed := not self._is_signed_in(connection):
                        await send({"type": "websocket.close", "code": 1008})
                    elif receiving.done():
                        return receiving.result()
            finally:
                receiving.cancel()
            return {"type": "websocket.disconnect", "code": 1008}

        async def checked_send(message: Message) -> None:
            if not is_closed:
                await send(message)

        await self._app(connection.scope, checked_receive, checked_send)

    def _pass(self) -> str:
        secret = self._service.keyring.admin_secret()
        return hmac.new(secret.encode(), b"dashboard", "sha256").hexdigest()

    def _is_signed_in(self, connection: HTTPConnection) -> bool:
        if hmac.compare_digest(connection.cookies.get(self._cookie, "").encode(), self._pass().encode()):
            return True
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self._is_admin(token)

    def _is_admin(self, token: str) -> bool:
        caller = self._service.identify(token.strip())
        return caller is not None and caller.admin

    async def _sign_in(self, request: Request) -> Response:
        token = request.query_params.get("key")
        if request.method == "POST" and 0 < int(request.headers.get("content-length", 0)) <= _FORM_BYTES:
            with self._service.room.share(request, None) as share:
                form = parse_qs((await read_body(request, share))[:_FORM_BYTES].decode(errors="replace"))
            token = form.get("key", [""])[0]
        if token is None or not self._is_admin(token):
            return HTMLResponse(_PAGE.format(problem="" if token is None else "That is not the admin key."), 401)
        query = urlencode([(name, value) for name, value in request.query_params.multi_items() if name != "key"])
        # With two slashes in front, the path would name another host.
        response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")) + (query and f"?{query}"), 303)
        secure = request.scope["scheme"] == "https"
        response.set_cookie(self._cookie, self._pass(), COOKIE_SECONDS, httponly=True, secure=secure, samesite="lax")
        return response


def _is_own_origin(connection: HTTPConnection) -> bool:
    """A page on another port of this host is sent our cookie too, so the cookie alone proves nothing."""
    origin = connection.headers.get("origin")
    return origin is None or origin.partition("://")[2] == connection.headers.get("host")
