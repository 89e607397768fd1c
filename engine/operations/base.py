"""Defining an operation once, so that the CLI, the HTTP API, the remote client and the reference can all bind it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

if TYPE_CHECKING:
    from ..store import Store

Method = TypeVar("Method", bound=Callable[..., Any])

Study = Annotated[str | None, "The study. Needed only where the request could mean several."]
AnyStudy = Annotated[str | None, "Only this study."]
SessionId = Annotated[str, "The session's id."]
At = Annotated[int | None, "As of the session's first N events. By default, all of them."]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Any
    """`str`, `int`, `float`, `bool`, `Path` or a `Literal`."""
    many: bool
    positional: bool
    required: bool
    default: Any
    help: str


@dataclass(frozen=True)
class Operation:
    """A method of the workspace. Each parameter is `Annotated[type, "help"]`; those before `*` are positional."""

    name: str
    function: Callable[..., Any]
    command: str | None
    """Its name in the CLI, if it has one."""
    writes: bool
    local: bool
    """It uses the caller's files or code, so it runs in the caller's process, and reaches the log only through other
    operations. It is not offered over HTTP."""

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [_parameter(each) for each in list(inspect.signature(self.function).parameters.values())[1:]]


def _parameter(parameter: inspect.Parameter) -> Parameter:
    kind, help_text = get_args(parameter.annotation)[:2]
    if get_origin(kind) in (Union, UnionType):
        kind = next(option for option in get_args(kind) if option is not NoneType)
    many = get_origin(kind) is list
    required = parameter.default is parameter.empty
    positional = parameter.kind is not parameter.KEYWORD_ONLY
    default = None if required else parameter.default
    return Parameter(
        parameter.name, get_args(kind)[0] if many else kind, many, positional, required, default, help_text
    )


OPERATIONS: dict[str, Operation] = {}


def operation(
    *, command: str | Literal[False] | None = None, writes: bool = False, local: bool = False
) -> Callable[[Method], Method]:
    """Offer a method through every interface. `command` renames it in the CLI, or keeps it out if False."""

    def define(function: Method) -> Method:
        name = function.__name__
        in_cli = None if command is False else command or name.replace("_", "-")
        defined = OPERATIONS[name] = Operation(name, function, in_cli, writes, local)

        @wraps(function)
        def method(self: "Operations", *arguments: Any, **named: Any) -> Any:
            return function(self, *arguments, **named) if local else self._perform(defined, arguments, named)

        return method  # pyright: ignore[reportReturnType]

    return define


class Operations:
    """What the groups of operations share: a data directory, whose store is open while one of them runs."""

    def __init__(self, directory: str | PathLike[str]) -> None:
        self.directory = Path(directory).expanduser().resolve()

    @cached_property
    def _store(self) -> "Store":
        from ..store import Store

        return Store.at(self.directory)

    def _perform(self, operation: Operation, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        with self._store.opened():
            return operation.function(self, *arguments, **named)

    def close(self) -> None:
        """Let other processes at the data directory now. Otherwise that happens after half a second without work."""
        if "_store" in self.__dict__:
            self._store.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
