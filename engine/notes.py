"""What an operation says beside its result: notes and progress."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_listener: ContextVar[Callable[[str], Any]] = ContextVar("notes", default=logging.getLogger("ostensive").warning)


def note(message: str) -> None:
    """Tell the user something that qualifies the result. Unless someone is listening, it is logged as a warning."""
    _listener.get()(message)


@contextmanager
def listening(listener: Callable[[str], Any]) -> Iterator[None]:
    """Hand every note made within the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(what: str, total: int | None, unit: str) -> Iterator[Callable[[int], Any]]:
    """A function that advances a bar on standard error. It shows in a terminal or notebook, if work proves long."""
    if not (sys.stderr and sys.stderr.isatty()) and "ipykernel" not in sys.modules:
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(desc=what, total=total, unit=unit, unit_scale=True, delay=0.5, leave=False) as bar:
        yield bar.update
