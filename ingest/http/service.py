"""What the routes of one running server share."""

import importlib
import logging
import pkgutil
import secrets
from collections.abc import Callable
from functools import cached_property
from types import ModuleType

from anyio import CapacityLimiter
from starlette.requests import HTTPConnection

from ...engine import OstensiveError, Workspace
from ...engine.intake.activity import activity_of
from ...engine.store import Store
from . import credentials
from .callers import NEEDS_ADMIN, Caller, Refused
from .commits import Committer
from .keyring import Keyring
from .limits import ANALYSES_AT_ONCE, DEFAULT_RATE, SUGGESTIONS_AT_ONCE, Rates, Room
from .shortcuts import Shortcuts


def modules_of(package: ModuleType) -> list[ModuleType]:
    return [importlib.import_module(f"{package.__name__}.{m.name}") for m in pkgutil.iter_modules(package.__path__)]


class Service:
    def __init__(self, workspace: Workspace, rate: int = DEFAULT_RATE) -> None:
        self.workspace = workspace
        self.store = Store.at(workspace.directory)
        self.activity = activity_of(self.store)
        self.keyring = Keyring(workspace.directory)
        self.local_token = secrets.token_hex(20)
        """Stands for the admin key until this server stops. The CLI reads it from the data directory."""
        self.committer = Committer(self.store)
        self.room = Room()
        self.direct = Shortcuts()
        self.analyses = CapacityLimiter(ANALYSES_AT_ONCE)
        self.suggestions = CapacityLimiter(SUGGESTIONS_AT_ONCE)
        """Threads of their own, so that a searcher never waits behind an analyst."""
        self._rate = rate
        self._rates = Rates()

    @cached_property
    def _kinds(self) -> list[Callable[["Service", str], Caller | None]]:
        return [module.identify for module in modules_of(credentials)]

    def identify(self, token: str) -> Caller | None:
        try:
            return next(filter(None, (identify(self, token) for identify in self._kinds)), None)
        except (OstensiveError, OSError) as error:
            # Not the sender's fault, so it should keep its records and try again.
            logging.getLogger("ostensive").error("%s", error)
            raise Refused(503, "The server cannot read its keys. Its log says why.", 30) from error

    def caller(self, request: HTTPConnection) -> Caller:
        """Whoever the request's credential stands for, if they are within their rate."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        in_url = scheme.lower() != "bearer"
        token = (request.path_params.get("key") or request.query_params.get("key", "") if in_url else token).strip()
        if not token:
            raise Refused(401, "This needs a key, as `Authorization: Bearer KEY`. `ostensive keys list` shows them.")
        if (caller := self.identify(token)) is None:
            raise Refused(401, "This key is not known here, or has been revoked.")
        if not caller.admin:
            self._rates.take((caller.writer, request.client and request.client.host), caller.rate or self._rate)
        elif in_url:
            raise Refused(401, "URLs end up in logs, so send the admin key as `Authorization: Bearer KEY`.")
        return caller

    def require_admin(self, request: HTTPConnection) -> None:
        if not self.caller(request).admin:
            raise Refused(403, NEEDS_ADMIN)
