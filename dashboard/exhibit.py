"""A table with its chart and its explanation: the unit that pages and reports are made of."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from ..engine.tables import to_csv
from .charts import Chart
from .columns import Column, column
from .markup import part

Row = dict[str, Any]


class Cell(NamedTuple):
    text: str
    numeric: bool
    link: str | None = None
    bar: float | None = None
    """The share of the cell's width to fill."""
    marked: bool = False


@dataclass(frozen=True)
class Exhibit:
    title: str
    table: pl.DataFrame
    """As the engine gave it. A download has all of it, whatever is shown."""
    about: str = ""
    chart: Chart | None = None
    shown: Sequence[str] = ()
    """The columns to show. By default, all."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    """Where the glossary does not fit."""
    links: Mapping[str, Callable[[Row], str | None]] = field(default_factory=dict)
    """Where the cells of a column lead."""
    bar: str | None = None
    """A column to draw as bars behind its numbers."""
    marked: Callable[[Row], bool] = lambda _: False
    """Which rows to shade."""
    empty: str = "Nothing to show."
    """What to say in place of a table with no rows."""
    folded: bool = False
    """The chart says it all, so the table opens on request."""
    most: int = 50
    whole: Callable[[], pl.DataFrame] | None = None
    """What to download, where the table is one page of something longer."""

    @property
    def headings(self) -> dict[str, Column]:
        names = [name for name in self.shown or self.table.columns if name in self.table.columns]
        return {name: self.columns.get(name) or column(name) for name in names if name != "simulated"}

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower()).strip("-")[:80] + ".csv"

    def csv(self, simulated: bool) -> bytes:
        table = self.whole() if self.whole else self.table
        if simulated and "simulated" not in table.columns:
            table = table.with_columns(simulated=True)
        # With the mark, spreadsheets read the file as UTF-8.
        return to_csv(table).encode("utf-8-sig")

    def cells(self, linked: bool = False) -> list[list[Cell]]:
        rows, headings = self.table.head(self.most).to_dicts(), self.headings
        numeric = {name for name, kind in self.table.schema.items() if kind.is_numeric()}
        longest = max((row[self.bar] or 0 for row in rows), default=0) if self.bar else 0

        def cell(row: Row, name: str) -> Cell:
            value = row[name]
            link = self.links[name](row) if linked and name in self.links and value is not None else None
            bar = max(value or 0, 0) / longest if name == self.bar and longest > 0 else None
            return Cell(headings[name].text(value), name in numeric, link, bar, self.marked(row))

        return [[cell(row, name) for name in headings] for row in rows]

    def html(self, linked: bool = False) -> Markup:
        remark = part("remark", self.chart.remark) if self.chart and self.chart.remark else Markup()
        return remark + part("table", list(self.headings.values()), self.cells(linked), self.table.height, self.folded)
