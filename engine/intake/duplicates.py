"""Deciding which events are new."""

from dataclasses import dataclass, replace

import polars as pl

from ..custody.tombstones import Tombstone, keep, tombstones_of
from ..store import Store
from .identity import content_hash

_ID = ["stream", "id_high", "id_low"]


@dataclass(frozen=True)
class Sifted:
    new: pl.DataFrame
    duplicates: pl.DataFrame
    conflicts: pl.DataFrame
    """Events whose id was already used for other content."""
    tombstones: pl.DataFrame
    """The new tombstones, which are stored by now."""
    erased: int = 0
    """How many of the duplicates were erased, and so are not stored again."""


def sift(store: Store, events: pl.DataFrame) -> Sifted:
    """Compare events with the log, its tombstones and each other. The caller holds `store.writing`.

    Tombstones among them are stored here, ahead of any event that they cover.
    """
    is_tombstone = events["type"] == "tombstone"
    known, arriving = tombstones_of(store), is_tombstone.any()
    if not arriving and not known:
        return _against_log(store, events)
    is_new = pl.repeat(False, events.height, eager=True)
    if arriving:
        rows = events.filter(is_tombstone).iter_rows(named=True)
        sent: list[Tombstone] = [(row["study"], row["name"], row.get("timestamp")) for row in rows]
        places = dict(zip(reversed(sent), is_tombstone.arg_true().reverse(), strict=True))
        is_new.scatter([places[each] for each in keep(store, sent)], True)
    erased, further = known.cover(events)
    keep(store, further)
    aside = erased | is_tombstone
    sifted = _against_log(store, events.filter(~aside))
    duplicates = pl.concat([sifted.duplicates, events.filter(aside & ~is_new)])
    count = int((erased & ~is_tombstone).sum())
    return replace(sifted, duplicates=duplicates, tombstones=events.filter(is_new), erased=count)


def _against_log(store: Store, events: pl.DataFrame) -> Sifted:
    streams, lows = events["stream"].to_numpy(), events["id_low"].to_numpy()
    stored = store.events.with_ids(streams, lows)
    keys = pl.Series(streams ^ lows)
    if stored is None and keys.n_unique() == len(keys):
        nothing = events.slice(0, 0)
        return Sifted(events, nothing, nothing, nothing)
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
        tombstones=events.clear(),
    )
