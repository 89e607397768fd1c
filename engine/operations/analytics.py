"""Retention and comparisons."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated, Literal

from ..results import Result
from .base import Operations, Study, operation

if TYPE_CHECKING:
    import polars as pl

    from ..analytics.selection import Selection

Where = Annotated[
    list[str] | None,
    'Only sessions that pass this filter, such as "task=3", "satisfaction>=4", "date>=2026-01-01", "term=ferry" or '
    '"query~baltic". Repeat it for more. Several = on one field mean any of them.',
]
_FIELDS = "condition, task, user, date, week, month, an attribute or a measure"
Splits = Annotated[list[str] | None, f"Split by {_FIELDS}. Repeat it for more."]
Grouping = Annotated[str | None, f"Group by {_FIELDS}. By default by condition, or by task if there are no conditions."]
MeasureName = Annotated[str, "A measure, such as satisfaction or relevant_per_viewed. `measures` lists them."]
Top = Annotated[int, "How many rows in each list."]


class SelectingOperations(Operations):
    def _selected(self, study: str | None, where: list[str] | None) -> "AbstractContextManager[Selection]":
        from ..analytics.selection import selected

        return selected(self._store, study, where)


class AnalyticsOperations(SelectingOperations):
    @operation()
    def retention(self, *, by: Splits = None, where: Where = None, study: Study = None) -> "pl.DataFrame":
        """Count the query terms added, removed and retained, by their source.

        The rates are over the terms at risk: those that were removed, or that a further search gave a chance to go.
        """
        from ..analytics.retention import retention

        with self._selected(study, where) as selection:
            return selection.labelled(retention(selection, by))

    @operation()
    def survival(self, *, by: Splits = None, where: Where = None, study: Study = None) -> "pl.DataFrame":
        """Estimate the share of terms still in the query after each further search (Kaplan-Meier)."""
        from ..analytics.retention import survival

        with self._selected(study, where) as selection:
            return selection.labelled(survival(selection, by))

    @operation()
    def retained_terms(
        self,
        *,
        top: Top = 20,
        source: Annotated[
            Literal["initial", "user", "suggestion", "system"] | None, "By default, all but the first query's terms."
        ] = None,
        where: Where = None,
        study: Study = None,
    ) -> Result:
        """List the terms most often kept and most often dropped."""
        from ..analytics.retention import retained_terms
        from ..analytics.selection import check_choice, check_range
        from ..replay.codes import SOURCES

        check_range("top", top, 1)
        check_choice("source", source, SOURCES)
        with self._selected(study, where) as selection:
            return retained_terms(selection, top, source)

    @operation()
    def uptake(self, *, by: Splits = None, where: Where = None, study: Study = None) -> "pl.DataFrame":
        """Show how often a suggested term was taken, by its position in the list."""
        from ..analytics.retention import uptake

        with self._selected(study, where) as selection:
            return selection.labelled(uptake(selection, by))

    @operation()
    def reformulations(self, *, by: Splits = None, where: Where = None, study: Study = None) -> "pl.DataFrame":
        """Count the searches whose terms were added to, removed, swapped, repeated or all new."""
        from ..analytics.retention import reformulations

        with self._selected(study, where) as selection:
            return selection.labelled(reformulations(selection, by))

    @operation()
    def compare(
        self,
        measure: MeasureName,
        *,
        by: Grouping = None,
        test: Annotated[Literal["t", "rank"], "t-tests on means, or rank-based tests for ordinal ratings."] = "t",
        where: Where = None,
        study: Study = None,
    ) -> Result:
        """Compare groups of sessions on a measure, with the person as the unit. Differences are a minus b."""
        from ..analytics.comparing import compare
        from ..analytics.selection import check_choice

        check_choice("test", test, ("t", "rank"))
        with self._selected(study, where) as selection:
            return compare(selection, measure, by, ranks=test == "rank")

    @operation()
    def distribution(
        self, measure: MeasureName, *, by: Grouping = None, where: Where = None, study: Study = None
    ) -> Result:
        """Give a histogram of a measure for each group, and the means of up to 300 people."""
        from ..analytics.comparing import distribution

        with self._selected(study, where) as selection:
            return distribution(selection, measure, by)
