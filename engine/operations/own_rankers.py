"""Letting operations use the caller's own rankers, also when a server performs them."""

import inspect
import json
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from ..errors import OstensiveError, unknown
from ..feedback.own import OWN
from .base import OPERATIONS, Method, Operations, operation

if TYPE_CHECKING:
    import polars as pl

_TAKING_RANKERS: list[str] = []


def with_own_rankers(method: Method) -> Method:
    """Goes above `@operation` on one that only reads, and has a parameter `ranker`."""
    _TAKING_RANKERS.append(method.__name__)

    @wraps(method)
    def dispatch(self: "OwnRankerOperations", *arguments: Any, **named: Any) -> Any:
        if OWN:
            from ..feedback.exchange import own_among, through_server

            if own_among(named) and self._is_remote():
                _, *given = inspect.signature(method).bind(self, *arguments, **named).arguments.items()
                return through_server(self.with_scores, method.__name__, dict(given))
        return method(self, *arguments, **named)

    return dispatch  # pyright: ignore[reportReturnType]


def where_rankers_are(method: Method) -> Method:
    """Goes above `@operation` on one that needs no log: once the caller has rankers, it runs in their process."""

    @wraps(method)
    def dispatch(self: Operations) -> Any:
        return OPERATIONS[method.__name__].function(self) if OWN else method(self)

    return dispatch  # pyright: ignore[reportReturnType]


class OwnRankerOperations(Operations):
    def _is_remote(self) -> bool:
        return False

    @operation(command=False)
    def with_scores(
        self,
        name: Annotated[str, "An operation that takes rankers."],
        request: Annotated[str, "As JSON: its arguments, and the rankers that the caller runs."],
        *,
        scores: Annotated["pl.DataFrame | None", "The caller's scores for counts that were sent earlier."] = None,
        qrels: Annotated["pl.DataFrame | None", "The operation's argument of that name."] = None,
    ) -> Any:
        """Perform an operation with scores that the caller computes. `connect` calls this for your own rankers."""
        from ..feedback.exchange import with_stand_ins

        if name not in _TAKING_RANKERS:
            raise unknown("operation with rankers", name, _TAKING_RANKERS, "operations with rankers")
        function = OPERATIONS[name].function
        try:
            asked = json.loads(request)
            arguments = asked["arguments"] | ({} if qrels is None else {"qrels": qrels})
            rankers = [[str(text), str(spelled), str(about or "")] for text, spelled, about in asked["rankers"]]
            inspect.signature(function).bind(self, **arguments)
        except (ValueError, KeyError, TypeError) as error:
            raise OstensiveError(f"The request does not fit {name}: {error}") from error
        return with_stand_ins(lambda: function(self, **arguments), rankers, scores)
