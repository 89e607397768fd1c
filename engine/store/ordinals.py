"""Ranks for clicks that give a position as their application counts it: from 0 if it ever logs a 0, else from 1."""

import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

from ..keys import SEPARATOR

if TYPE_CHECKING:
    from .store import Store


@dataclass
class _Seen:
    position: int = 0
    applications: tuple[tuple[str, str], ...] = ()
    lock: threading.Lock = field(default_factory=threading.Lock)


def zero_based(store: "Store") -> tuple[tuple[str, str], ...]:
    """Each study and application that counts from 0. Whatever was derived from ranks is stale once this changes."""
    seen, head = store.kept("zero-based applications", _Seen), store.last_position
    with seen.lock:
        if seen.position < head:
            found = store.log.run(f"""
                SELECT DISTINCT study, coalesce(application, '') FROM events
                WHERE ordinal = 0 AND position > {seen.position} AND position <= {head}
            """)
            seen.position, seen.applications = head, tuple(sorted({*seen.applications, *found}))
        return seen.applications


def with_ranks(store: "Store", events: pl.DataFrame) -> pl.DataFrame:
    """Fill in the `rank` of clicks from their `ordinal` and `application`, if the frame has those columns."""
    if "ordinal" not in events.columns or events["ordinal"].null_count() == events.height:
        return events
    names = [f"{study}{SEPARATOR}{application}" for study, application in zero_based(store)]
    from_zero = pl.concat_str("study", pl.col("application").fill_null(""), separator=SEPARATOR).is_in(names)
    derived = pl.when(pl.col("type") == "click").then(pl.col("ordinal") + from_zero.cast(pl.Int64))
    return events.with_columns(rank=pl.coalesce("rank", derived))
