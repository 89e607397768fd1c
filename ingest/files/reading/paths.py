"""Dotted paths into nested values."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json


def _is_pairs(items: list[Any]) -> bool:
    return all(
        isinstance(item, dict) and "name" in item and item.keys() <= {"name", "value"} for item in items
    ) and any("value" in item for item in items)


def follow(value: Any, path: str) -> Any:
    """What is at `path`, or None.

    In a list, a number picks an item and a key is taken from every item, except that `{name, value}` pairs read as
    an object. Text that holds JSON is looked into.
    """
    if isinstance(value, str):
        try:
            value = from_json(value) if value.lstrip().startswith(("{", "[")) else None
        except ValueError:
            return None
    key, _, rest = path.partition(".")
    if isinstance(value, list):
        if key.isdecimal():
            value = {key: value[int(key)]} if int(key) < len(value) else None
        elif _is_pairs(value):
            value = {str(item["name"]): item.get("value") for item in value}
        else:
            return [follow(item, path) if isinstance(item, dict) else None for item in value]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    return follow(value.get(key), rest) if rest else None


def one_for_each(value: Any, path: str) -> Iterator[Any]:
    """A copy of `value` for each item of the lists along `path`, with the item in the list's place."""
    key, _, rest = path.partition(".")
    if not isinstance(value, dict) or not value.get(key):
        yield {**value, key: None} if isinstance(value, dict) else value
        return
    for item in value[key] if isinstance(value[key], list) else [value[key]]:
        for inner in one_for_each(item, rest) if rest else [item]:
            yield {**value, key: inner}


def leaves(value: Any, prefix: str = "", depth: int = 5) -> Iterator[tuple[str, Any]]:
    """Each path in `value` that leads to something plain, with what is there."""
    if isinstance(value, list) and _is_pairs(value):
        value = {str(item["name"]): item.get("value") for item in value}
    if isinstance(value, dict) and depth:
        for key, inner in value.items():
            yield from leaves(inner, f"{prefix}{key}.", depth - 1)
    else:
        yield prefix[:-1], value
