"""Declaring a page. A function in `pages/` that is marked with `@page` appears in the menu by itself."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

from . import pages

Body = TypeVar("Body", bound=Callable[[Any], None])


@dataclass(frozen=True)
class Page:
    body: Callable[[Any], None]
    title: str
    icon: str
    order: int
    about: Literal["selection", "study", "store"]
    follows: bool

    @property
    def path(self) -> str:
        return self.body.__name__.replace("_", "-")

    @property
    def lead(self) -> str:
        return " ".join((self.body.__doc__ or "").split())


_PAGES: list[Page] = []


def page(
    title: str,
    icon: str,
    order: int,
    about: Literal["selection", "study", "store"] = "selection",
    follows: bool = True,
) -> Callable[[Body], Body]:
    """The function's name is the page's path, and its docstring the line under the title. `icon` is a Material name.

    A page about the `selection` has the filters, and one about the `study` ignores them. Both are given a `Selection`.
    One about the `store` is given the `Workspace`, and shows even when that is empty. A page that `follows` runs again
    when new events arrive.
    """

    def register(body: Body) -> Body:
        _PAGES.append(Page(body, title, icon, order, about, follows))
        return body

    return register


@cache
def every_page() -> list[Page]:
    for module in pkgutil.iter_modules(pages.__path__):
        importlib.import_module(f"{pages.__name__}.{module.name}")
    return sorted(_PAGES, key=lambda each: each.order)
