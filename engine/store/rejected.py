"""The table of records that were not accepted."""

from typing import TYPE_CHECKING

import polars as pl

from .database import literal, quoted

if TYPE_CHECKING:
    from .store import Store


class Rejected:
    def __init__(self, store: "Store") -> None:
        self._store = store

    def insert(self, rejections: pl.DataFrame) -> None:
        """Keep these, except any already kept from an earlier run over the same input."""
        self._store.log.run(
            f"""INSERT INTO rejected ({quoted(rejections.columns)})
                SELECT * FROM incoming ANTI JOIN rejected USING (rejection_id)""",
            incoming=rejections,
        )

    def latest(self, study: str | None, limit: int | None) -> pl.DataFrame:
        """The most recent rejections, in the order of their input."""
        return self._store.log.frame(f"""
            SELECT received, study, origin, line, field, reason, record FROM (
                SELECT * FROM rejected WHERE {"true" if study is None else f"study = {literal(study)}"}
                ORDER BY received DESC, line DESC {"" if limit is None else f"LIMIT {int(limit)}"}
            ) ORDER BY received, line
        """)
