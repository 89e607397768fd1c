"""The table of records that were not accepted."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from .database import literal, quoted

if TYPE_CHECKING:
    from .store import Store


_AT_ONCE = 20_000


class Rejected:
    def __init__(self, store: "Store") -> None:
        self._store = store

    def insert(self, rejections: pl.DataFrame) -> None:
        """Keep these, except any kept from an earlier run over the same input, and any about what was erased."""
        from ..custody.mentions import about_erased
        from ..custody.tombstones import tombstones_of

        if tombstones := tombstones_of(self._store):
            rejections = rejections.filter(~about_erased(rejections, tombstones))
        self._store.log_file.run(
            f"""INSERT INTO rejected ({quoted(rejections.columns)})
                SELECT * FROM incoming ANTI JOIN rejected USING (rejection_id)""",
            incoming=rejections,
        )

    def latest(self, study: str | None, limit: int | None) -> pl.DataFrame:
        """The most recent rejections, in the order of their input."""
        return self._store.log_file.frame(f"""
            SELECT received, study, origin, line, field, reason, record FROM (
                SELECT * FROM rejected WHERE {"true" if study is None else f"study = {literal(study)}"}
                ORDER BY received DESC, line DESC {"" if limit is None else f"LIMIT {int(limit)}"}
            ) ORDER BY received, line
        """)

    def pages(self) -> Iterator[pl.DataFrame]:
        """All of them, a bounded number at a time."""
        [(last,)] = self._store.log_file.run("SELECT coalesce(max(rowid), -1) FROM rejected")
        for first in range(0, last + 1, _AT_ONCE):
            yield self._store.log_file.frame(f"""
                SELECT rejection_id, received, study, record FROM rejected
                WHERE rowid >= {first} AND rowid < {first + _AT_ONCE}
            """)
