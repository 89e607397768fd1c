"""A session's attributes: for each name, the first value that its events give."""

import json
from collections.abc import Iterator
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from ..replay.codes import SNIPPET
from ..replay.family import Family, owners
from ..replay.replay import Replay


def _leaves(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested names are joined by dots, and anything but text is written as JSON."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        elif value is not None and value != "":
            value = int(value) if isinstance(value, float) and value.is_integer() else value
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield normalize("NFC", prefix + name), normalize("NFC", text)


def attribute_rows(replay: Replay) -> pl.DataFrame:
    codes, texts = replay.events.codes("attributes")
    rows = np.flatnonzero((codes >= 0) & (replay.kinds != SNIPPET))
    leaves = pl.DataFrame(
        [(code, *leaf) for code, text in enumerate(texts.to_list()) for leaf in _leaves(json.loads(text))],
        {"code": pl.Int32, "name": pl.String, "value": pl.String},
        orient="row",
    )
    given = pl.DataFrame({"session": replay.sessions[rows], "code": codes[rows]}).unique(maintain_order=True)
    first = given.join(leaves, on="code", maintain_order="left").unique(["session", "name"], keep="first")
    return owners(replay, first["session"].to_numpy()).hstack(first["name", "value"])


ATTRIBUTED = Family("attributed", "2", ("attributes",), {"bearers": owners, "attributes": attribute_rows})
