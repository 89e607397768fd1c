"""Deciding which events are new."""

from dataclasses import dataclass

import polars as pl

from ..store import Store
from .identity import content_hash

_ID = ["stream", "id_high", "id_low"]


@dataclass(frozen=True)
class Sifted:
    new: pl.DataFrame
    duplicates: pl.DataFrame
    conflicts: pl.DataFrame
    """Events whose id was already used for other content."""


def sift(store: Store, events: pl.DataFrame) -> Sifted:
    """Compare events with the log and with each other. The caller holds `store.writing`."""
    streams, lows = events["stream"].to_numpy(), events["id_low"].to_numpy()
    stored = store.events.with_ids(streams, lows)
    keys = pl.Series(streams ^ lows)
    if stored is None and keys.n_unique() == len(keys):
        return Sifted(events, events.clear(), events.clear())
    suspect = keys.is_duplicated()
    earlier = []
    if stored is not None:
        suspect |= keys.is_in((stored["stream"] ^ stored["id_low"]).implode())
        used = [cells.name for cells in stored if cells.null_count() < len(cells)]
        earlier.append(stored.select(*_ID, content=content_hash(used), row=pl.lit(None, pl.UInt32)))
    numbered = events.with_row_index("row")
    both = pl.concat([*earlier, numbered.filter(suspect).select(*_ID, content=content_hash(events.columns), row="row")])
    firsts = both.unique(_ID, keep="first").select(*_ID, first_content="content", first_row="row")
    repeats = both.drop_nulls("row").join(firsts, _ID).filter(pl.col("row").ne_missing(pl.col("first_row"))).sort("row")
    same = repeats["content"] == repeats["first_content"]
    return Sifted(
        new=events.filter(~numbered["row"].is_in(repeats["row"].implode())),
        duplicates=events[repeats["row"].filter(same)],
        conflicts=events[repeats["row"].filter(~same)],
    )
