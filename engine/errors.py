"""Errors that a user can act on. Every interface shows their message and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class OstensiveError(Exception):
    """The request cannot be carried out as given."""


class NotFound(OstensiveError):
    """Something named in the request does not exist."""


def unknown(what: str, name: object, valid: Iterable[str], plural: str | None = None) -> NotFound:
    """An error for an unknown name that suggests the closest valid ones, and lists them if they are few."""
    names = list(islice(valid, 20_000))
    plural = plural or f"{what}s"
    message = f"There is no {what} {str(name)[:200]!r}."
    if not names:
        return NotFound(f"{message} There are no {plural} yet.")
    if close := get_close_matches(str(name)[:200], names, n=3):
        message += f" Did you mean {' or '.join(map(repr, close))}?"
    if len(names) <= 60:
        return NotFound(f"{message} The {plural} are: {', '.join(names)}.")
    return NotFound(f"{message} The {plural} include: {', '.join(names[:10])}.")
