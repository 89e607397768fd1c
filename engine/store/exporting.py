"""Reading the log out in pages of bounded size."""

import polars as pl

from .database import literal
from .store import Store

PAGE_BYTES = 48_000_000
_STEP = 64
"""Pages end at multiples of this many positions."""


def _chosen(table: str, study: str | None, collections: list[str]) -> str:
    if study is None:
        return "true"
    if table == "events":
        return f"study = {literal(study)}"
    return f"collection IN ({', '.join(map(literal, [study, *collections]))})"


def collections_of(store: Store, study: str, until: int) -> list[str]:
    """The collections that the study's sessions name, besides the one named after it."""
    return [
        name
        for (name,) in store.log.run(f"""
            SELECT DISTINCT collection FROM events
            WHERE study = {literal(study)} AND collection IS NOT NULL AND position <= {until} ORDER BY 1
        """)
    ]


def pages(store: Store, table: str, study: str | None, collections: list[str], until: int) -> pl.DataFrame:
    """The `first` and `last` position of each page, and its number of `records`."""
    lists = "+ 24 * (coalesce(len(results), 0) + coalesce(len(terms), 0))" if table == "events" else ""
    texts = " + ".join(f"coalesce(strlen({name}), 0)" for name in ("title", "text", "attributes"))
    steps = store.log.frame(f"""
        SELECT min(position) AS first, max(position) AS last, count(*) AS records,
            sum(400 + {texts} {lists})::BIGINT AS size
        FROM {table} WHERE position <= {until} AND {_chosen(table, study, collections)}
        GROUP BY position // {_STEP} ORDER BY 1
    """)
    paged = steps.group_by(page=pl.col("size").cum_sum() // PAGE_BYTES, maintain_order=True)
    return paged.agg(pl.min("first"), pl.max("last"), pl.sum("records")).drop("page")


def page(store: Store, table: str, study: str | None, collections: list[str], first: int, last: int) -> pl.DataFrame:
    derived = "lower(lpad(hex(id_high), 16, '0') || lpad(hex(id_low), 16, '0'))"
    columns = f"* REPLACE (coalesce(event_id, {derived}) AS event_id)" if table == "events" else "*"
    rows = store.log.frame(f"""
        SELECT {columns} FROM {table}
        WHERE position BETWEEN {int(first)} AND {int(last)} AND {_chosen(table, study, collections)}
    """)
    return rows if rows["position"].is_sorted() else rows.sort("position")


def pseudonym_key(store: Store) -> str:
    return store.log.run("SELECT pseudonym_key FROM store")[0][0]
