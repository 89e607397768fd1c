"""What makes two records the same. Stored ids depend on every detail here, so tests pin the results.

A record's content is its fields in alphabetical order, each as `name=value`, joined by U+001F. Absent values, false
flags, the study, the event id and the envelope are left out. A time is in microseconds since 1970, a real number is
its IEEE 754 bits as a signed integer, and list items are joined by U+001E. The hash is XXH3-128.
"""

import numpy as np
import polars as pl
import polars_hash

from ...schemas.columns import columns
from ...schemas.values import Kind
from ..arrays import Array, SortedRuns
from ..keys import SEPARATOR

_NOT_CONTENT = {"study", "event_id", "log_arrival", "log_writer", "log_clock", "if_absent"}
_WORD = pl.lit(1 << 64, pl.UInt128)


def _hashed(text: pl.Expr) -> pl.Expr:
    return polars_hash.NonCryptographicHashingNameSpace(text).xxh3_128()


def content_hash(present: list[str]) -> pl.Expr:
    parts = []
    for name in sorted((columns().keys() & present) - _NOT_CONTENT):
        kind, value = columns()[name], pl.col(name)
        if kind is Kind.LIST:
            value = value.list.join("\x1e")
        elif kind is Kind.NUMBER:
            value = pl.when(value == 0).then(0).otherwise(value.reinterpret(dtype=pl.Int64))
        elif kind is Kind.TIME:
            value = value.cast(pl.Int64)
        parts.append(pl.concat_str(pl.lit(f"{name}="), value))
    return _hashed(pl.concat_str(parts, separator=SEPARATOR, ignore_nulls=True))


def halves(hashes: pl.Series, name: str) -> list[pl.Series]:
    """A 128-bit hash as the two 64-bit columns in which it is stored."""
    value = pl.col(hashes.name)
    return (
        hashes.to_frame()
        .select(
            (value // _WORD).cast(pl.UInt64).alias(f"{name}_high"),
            value.cast(pl.UInt64, wrap_numerical=True).alias(f"{name}_low"),
        )
        .get_columns()
    )


def with_ids(events: pl.DataFrame) -> pl.DataFrame:
    """Add `id_high` and `id_low`: from the `event_id`, or else from the content."""
    if "event_id" not in events.columns:
        ids = events.select(id=content_hash(events.columns)).to_series()
        return events.hstack(halves(ids, "id"))
    given = pl.col("event_id")
    identity = _hashed(given)
    if events["event_id"].null_count():
        identity = pl.coalesce(identity, content_hash(events.columns))
    events = events.hstack(halves(events.select(id=identity).to_series(), "id"))
    # An export writes a derived id as 32 hexadecimal digits, which must stand for that same id when it comes back.
    if (spelled := events["event_id"].str.contains("^[0-9a-f]{32}$")).any():
        digits = "".join(events["event_id"].filter(spelled).to_list())
        words = np.frombuffer(bytes.fromhex(digits), ">u8").astype(np.uint64).reshape(-1, 2)
        rows = spelled.arg_true()
        events = events.with_columns(
            events[name].clone().scatter(rows, words[:, half]) for half, name in enumerate(("id_high", "id_low"))
        )
    return events


class Repeats:
    """Tells apart identical records that have no id, by how many like them came before in one file or request."""

    def __init__(self) -> None:
        self._seen = SortedRuns()
        self._latest: Array = np.empty(0, np.uint64)

    def number(self, events: pl.DataFrame, scope: Array | None = None) -> pl.DataFrame:
        """Add that count to `id_low`. Rows with different values of `scope` belong to different requests."""
        lows = events["id_low"].to_numpy()
        keys = lows ^ events["stream"].to_numpy()
        if scope is not None:
            keys = keys + scope.astype(np.uint64)
        rows = np.flatnonzero(events["event_id"].is_null().to_numpy()) if "event_id" in events.columns else slice(None)
        keys = keys[rows]
        self._seen.add(self._latest)
        self._latest = keys
        earlier = self._seen.count(keys)
        series = pl.Series("key", keys)
        if series.n_unique() < len(keys):
            earlier += series.to_frame().select(pl.int_range(pl.len()).over("key")).to_series().to_numpy()
        if not earlier.any():
            return events
        lows = lows.copy()
        lows[rows] += earlier.astype(np.uint64)
        return events.with_columns(id_low=lows)
