"""Charts as Vega-Lite, for pages and reports alike.

Vega builds expressions out of field names and titles. So each chart renames its columns to fixed names, its titles are
our own words, and logged text is only ever data. Specifications are plain dictionaries, because building the same
through Altair takes longer than the rest of a page.
"""

from .encodings import FEW, Chart
from .general import bars, columns, intervals, lines
from .particular import histogram, paired, rank_grid

__all__ = ["FEW", "Chart", "bars", "columns", "histogram", "intervals", "lines", "paired", "rank_grid"]
