"""Named formulas with parameters, written as `name` or `name(parameter=value, ...)`."""

import inspect
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from .errors import OstensiveError, unknown

Returned = TypeVar("Returned")
Formula = TypeVar("Formula", bound=Callable[..., Any])

MAX_LENGTH = 1000
_SPEC = re.compile(r"([\w-]+)\s*(?:\((.*)\))?")


@dataclass(frozen=True)
class Spec(Generic[Returned]):
    name: str
    formula: Callable[..., Returned]
    parameters: tuple[tuple[str, Any], ...]
    """Those that differ from their defaults, in the formula's order."""

    def __call__(self, subject: Any) -> Returned:
        return self.formula(subject, **dict(self.parameters))

    def __str__(self) -> str:
        """The canonical spelling."""
        given = ", ".join(f"{name}={str(value).removesuffix('.0')}" for name, value in self.parameters)
        return f"{self.name}({given})" if given else self.name


@lru_cache(maxsize=256)
def defaults_of(formula: Callable[..., Any]) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in list(inspect.signature(formula).parameters.items())[1:]}


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """The paper's F4_po is f4po."""
    return re.sub("[_-]", "", name.lower())


class Registry(Generic[Returned]):
    """Formulas by name. A formula takes its subject, then parameters whose defaults give their types."""

    def __init__(self, what: str, plural: str | None = None) -> None:
        self._what, self._plural = what, plural
        self.formulas: dict[str, Callable[..., Returned]] = {}
        self._also: ContextVar[dict[str, Spec[Returned]] | None] = ContextVar(what, default=None)

    def __call__(self, formula: Formula) -> Formula:
        """Register a formula under its function's name."""
        self.formulas[formula.__name__.lower()] = formula
        return formula

    @contextmanager
    def also(self, specs: dict[str, Spec[Returned]]) -> Iterator[None]:
        """Within the block, and for this request alone, these texts mean these specs."""
        token = self._also.set(specs)
        try:
            yield
        finally:
            self._also.reset(token)

    def parse(self, text: str) -> Spec[Returned]:
        text = str(text)
        if text in (also := self._also.get() or {}):
            return also[text]
        if text in self.formulas:
            return Spec(text, self.formulas[text], ())
        match = _SPEC.fullmatch(text.lower().strip()) if len(text) <= MAX_LENGTH else None
        name = {plain_name(name): name for name in self.formulas}.get(plain_name(match[1])) if match else None
        if not match and "(" in text:
            raise OstensiveError(f"{text[:80]!r} should be written as name(parameter=value, ...).")
        if not match or not name:
            raise unknown(self._what, text, self.formulas, self._plural)
        defaults, given = defaults_of(self.formulas[name]), {}
        for assignment in filter(str.strip, (match[2] or "").split(",")):
            key, _, value = (part.strip() for part in assignment.partition("="))
            if not defaults:
                raise OstensiveError(f"{name} takes no parameters.")
            key = {parameter.lower(): parameter for parameter in defaults}.get(key, key)
            if key not in defaults:
                raise unknown(f"{name} parameter", key, defaults)
            if key in given:
                raise OstensiveError(f"{key} is given twice in {name}.")
            given[key] = _value(f"{key} in {name}", value, defaults[key])
        changed = tuple((key, given[key]) for key in defaults if given.get(key, defaults[key]) != defaults[key])
        return Spec(name, self.formulas[name], changed)


def _value(what: str, text: str, default: Any) -> Any:
    if isinstance(default, str):
        return text.strip("'\"")
    if isinstance(default, bool):
        if text not in ("true", "false"):
            raise OstensiveError(f"{what} should be true or false, not {text!r}.")
        return text == "true"
    lowest = -1e9 if default < 0 else 0
    try:
        value = type(default)(text)
    except ValueError:
        value = math.nan
    if not lowest <= value <= 1e9:
        wanted = "a whole number" if isinstance(default, int) else "a number"
        raise OstensiveError(f"{what} should be {wanted} from {lowest:,.0f} to 1,000,000,000, not {text!r}.")
    return value
