"""The busiest routes, which are reached without passing through the framework's routing and middleware."""

import re
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import Scope

Endpoint = Callable[[Request], Awaitable[Response]]


class Shortcuts:
    def __init__(self) -> None:
        self._routes: list[tuple[str, re.Pattern[str], Endpoint]] = []

    def add(self, method: str, path: str, endpoint: Endpoint) -> None:
        """The path's parameters reach the endpoint as text."""
        self._routes.append((method, compile_path(path)[0], endpoint))

    def find(self, scope: Scope) -> Endpoint | None:
        for method, pattern, endpoint in self._routes:
            if method == scope["method"] and (match := pattern.match(scope["path"])):
                scope["path_params"] = match.groupdict()
                return endpoint
        return None
