"""Measuring sessions, summing them up and finding them."""

from typing import TYPE_CHECKING, Annotated

from ..results import Result
from .base import Study, operation
from .selecting import Grouping, SelectingOperations, Splits, Where

if TYPE_CHECKING:
    import polars as pl

Measures = Annotated[list[str] | None, "The measures. By default, all that the study logs."]


class MeasureOperations(SelectingOperations):
    @operation()
    def overview(self, *, by: Grouping = None, where: Where = None, study: Study = None) -> Result:
        """Sum up a study: its totals, its groups, its ratings and its sessions by day."""
        from ..analytics.overview import overview

        with self._selected(study, where) as selection:
            return overview(selection, by)

    @operation()
    def facets(self, *, study: Study = None) -> Result:
        """List what a study can be filtered by: its conditions, tasks, ratings and dates."""
        from ..analytics.overview import facets

        with self._selected(study, None) as selection:
            return facets(selection)

    @operation()
    def attributes(self, *, study: Study = None) -> "pl.DataFrame":
        """List the attributes that a study's sessions have."""
        with self._selected(study, None) as selection:
            return selection.names("attributes").select(attribute="name", sessions="n")

    @operation()
    def measures(self, *, study: Study = None) -> "pl.DataFrame":
        """List the measures, with a study's ratings and custom events, and whether it logs what each needs."""
        from ..analytics.overview import measures

        with self._selected(study, None) as selection:
            return measures(selection)

    @operation()
    def session_measures(self, measure: Measures = None, *, where: Where = None, study: Study = None) -> "pl.DataFrame":
        """Give a row of measures for each session."""
        from ..analytics.finder import session_measures

        with self._selected(study, where) as selection:
            return session_measures(selection, selection.fields.named(measure))

    @operation()
    def summarise(
        self, measure: Measures = None, *, by: Splits = None, where: Where = None, study: Study = None
    ) -> "pl.DataFrame":
        """Give the means of measures, by person and by session, and ratios pooled as well."""
        from ..analytics.summaries import summarise

        with self._selected(study, where) as selection:
            return selection.labelled(summarise(selection, selection.fields.named(measure), by))

    @operation()
    def find_sessions(
        self,
        *,
        where: Where = None,
        sort: Annotated[str, "Sort by started, or by any label, attribute or measure."] = "started",
        ascending: Annotated[bool, "Lowest or earliest first."] = False,
        limit: Annotated[int, "How many sessions."] = 50,
        offset: Annotated[int, "How many to skip."] = 0,
        measure: Annotated[list[str] | None, "Show this measure too. Repeat it for more."] = None,
        study: Study = None,
    ) -> Result:
        """Find the sessions that pass the filters, a page at a time."""
        from ..analytics.finder import MAX_PAGE, find_sessions
        from ..analytics.selection import check_range

        check_range("limit", limit, 1, MAX_PAGE)
        check_range("offset", offset, 0, 10**9)
        with self._selected(study, where) as selection:
            more = selection.fields.named(measure) if measure else []
            return find_sessions(selection, sort, ascending, limit, offset, more)
