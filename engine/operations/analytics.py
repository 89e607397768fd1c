"""Retention and comparisons."""

from typing import TYPE_CHECKING, Annotated, Literal

from ..errors import OstensiveError
from ..results import Result
from .base import Study, operation
from .measures import MeasureOperations
from .selecting import Grouping, MeasureName, Splits, Top, Where

if TYPE_CHECKING:
    import polars as pl


class AnalyticsOperations(MeasureOperations):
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
        from ..analytics.distribution import distribution

        with self._selected(study, where) as selection:
            return distribution(selection, measure, by)

    @operation()
    def correlates(
        self, measure: MeasureName = "satisfaction", *, where: Where = None, study: Study = None
    ) -> "pl.DataFrame":
        """Show which behaviours go with a measure, between people and within each person, strongest evidence first."""
        from ..analytics.summaries import correlates

        with self._selected(study, where) as selection:
            return selection.labelled(correlates(selection, selection.fields.measure(measure)))

    @operation()
    def paper_table(
        self,
        number: Annotated[int, "From 2 to 9."],
        *,
        rating: Annotated[str, "The rating that Table 8 reports."] = "term_usefulness",
        where: Where = None,
        study: Study = None,
    ) -> Result:
        """Make one of the tables of Ruthven, Lalmas and van Rijsbergen (2002) for a study, with its tests."""
        from ..analytics.paper import LAYOUTS, overlap_table, paper_table
        from ..whatif.overlaps import session_overlaps

        if number not in (*LAYOUTS, 9):
            raise OstensiveError(f"The paper's tables of results are 2 to 9, not {number!r}.")
        with self._selected(study, where) as selection:
            if number in LAYOUTS:
                return paper_table(selection, number, rating)
            study, sessions = selection.study, selection.part().sessions("task", "simulated")
        # Ranking a whole study takes a while, and other statistics need not wait for it.
        return overlap_table(session_overlaps(self._store, study, "f4", "f4po"), sessions)
