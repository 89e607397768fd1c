"""The tables of the paper that introduced F4_po, filled in for any study."""

import polars as pl

from ...engine import OstensiveError
from ..columns import Column
from ..exhibit import Exhibit
from ..selection import Selection
from .comparison import TEST_COLUMNS

NUMBERS = range(2, 10)
SOURCE = (
    "Tables 2 to 9 follow those of Ruthven, Lalmas and van Rijsbergen, “Ranking expansion terms using partial and "
    "ostensive evidence” (CoLIS 4, 2002)."
)


def table(view: Selection, number: int) -> list[Exhibit]:
    """The table, and its tests if it has any."""
    ratings = view.facets.ratings
    rating = next(
        (name for name in ("term_usefulness", "satisfaction", *ratings) if name in ratings), "term_usefulness"
    )
    try:
        result = view.workspace.paper_table(number, rating=rating, **view.scope)
    except OstensiveError as error:
        return [Exhibit(f"Table {number}.", pl.DataFrame(), empty=str(error))]
    logged = any(values.null_count() < len(values) for values in result.table if values.dtype.is_numeric())
    main = Exhibit(
        result.title,
        result.table if logged else result.table.clear(),
        # Groups head these columns, and their names stay as they were logged.
        columns={name: Column(name[0].upper() + name[1:]) for name in result.table.columns},
        empty="The study logged nothing for this table.",
    )
    tests = Exhibit(f"Tests for table {number}", result.tests, shown=("measure", *TEST_COLUMNS), most=200)
    return [main, tests] if logged and result.tests.height else [main]
