"""Arguments as Python callers give them."""

from collections.abc import Iterable


def several(given: Iterable[object] | str | None) -> list[str]:
    """They may give one value where the command line repeats an option."""
    return [given] if isinstance(given, str) else list(map(str, [] if given is None else given))
