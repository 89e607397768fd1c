"""Search health, and relevance labels from the log."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from ..notes import note
from ..results import Result
from .base import Study, operation
from .selecting import SelectingOperations, Top, Where

if TYPE_CHECKING:
    import polars as pl

Evidence = Annotated[Literal["judgements", "clicks"], "Standing judgements, or clicks corrected for position."]
Topic = Annotated[
    Literal["task", "query", "session"] | None, "What a topic is. By default the task, or the query if there are none."
]


class HealthOperations(SelectingOperations):
    @operation()
    def health(self, *, top: Top = 20, where: Where = None, study: Study = None) -> Result:
        """Show top queries, those with no results or no clicks, click-through by rank, abandonment and trends.

        What the study does not log is empty, never zero.
        """
        from ..analytics.health import health
        from ..analytics.selection import check_range

        check_range("top", top, 1)
        with self._selected(study, where) as selection:
            return health(selection, top)

    @operation()
    def relevance_labels(
        self, *, evidence: Evidence = "judgements", topic: Topic = None, where: Where = None, study: Study = None
    ) -> "pl.DataFrame":
        """Grade each document for each topic, with the counts behind the grade."""
        from ..analytics.qrels import labels
        from ..analytics.selection import check_choice

        check_choice("evidence", evidence, ("judgements", "clicks"))
        check_choice("topic", topic, ("task", "query", "session"))
        with self._selected(study, where) as selection:
            return selection.labelled(labels(self._store, selection, evidence, topic))

    @operation(local=True)
    def qrels(
        self,
        *,
        evidence: Evidence = "judgements",
        topic: Topic = None,
        to: Annotated[Path | None, "Write them to this file."] = None,
        where: Where = None,
        study: Study = None,
    ) -> str | None:
        """Export the relevance labels as TREC qrels: topic, 0, document and grade."""
        from ..analytics.qrels import as_trec

        labels = self.relevance_labels(evidence=evidence, topic=topic, where=where, study=study)
        if to is None:
            return as_trec(labels)
        Path(to).expanduser().write_text(as_trec(labels) + "\n" * bool(labels.height), encoding="utf-8", newline="\n")
        note(f"Wrote {labels.height:,} labels to {to}.")
        return None
