"""Values that are computed when first needed."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """`cached_property` without its lock, which before Python 3.12 is one for all instances and serialises threads."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, holder: Any, owner: type) -> Value:
        if holder is None:
            return self  # pyright: ignore[reportReturnType]
        value = holder.__dict__[self._compute.__name__] = self._compute(holder)
        return value


def once(compute: Callable[[], Value]) -> Callable[[], Value]:
    """`functools.cache` without its cost of setting up, which each ranking would pay several times."""
    held: list[Value] = []

    def get() -> Value:
        if not held:
            held.append(compute())
        return held[0]

    return get
