"""Asking what other rankers would have suggested."""

from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from ..results import Result
from .base import Study, operation
from .own_rankers import OwnRankerOperations, with_own_rankers

if TYPE_CHECKING:
    import polars as pl

Rankers = Annotated[
    list[str] | None,
    "A ranker to try, such as 'f4po(profile=flat)'. The first is the baseline. By default f4po, f4, rocchio and blend.",
]
EvidenceKinds = Annotated[list[str] | None, "A kind of evidence to try with each ranker. By default auto."]
Measures = Annotated[list[str] | None, "With qrels, a measure to report. By default nDCG@10, P@10 and AP@100."]
Policy = Annotated[str, "With qrels, which terms join the query: 'top(k=10)' or per_document."]
Latest = Annotated[int | None, "Only the latest so many sessions."]
EveryStep = Annotated[bool, "Also count the steps before a session's first click, view or judgement."]
Hindsight = Annotated[bool, "Rank against the collection as it is now, not as far as it was known at each step."]
Details = Annotated[bool, "List each step with its suggestions, in place of the summary."]


class ExperimentOperations(OwnRankerOperations):
    @with_own_rankers
    @operation(command=False)
    def whatif(
        self,
        *,
        ranker: Rankers = None,
        evidence: EvidenceKinds = None,
        qrels: Annotated["pl.DataFrame | None", "Columns `topic` (a session's task), `doc_id` and `grade`."] = None,
        measure: Measures = None,
        policy: Policy = "top",
        sessions: Latest = None,
        every_step: EveryStep = False,
        hindsight: Hindsight = False,
        details: Details = False,
        study: Study = None,
    ) -> "Result | pl.DataFrame":
        """Replay a study under other rankers, using at each step only what was known then."""
        from ..feedback.known import Known
        from ..replay.finding import one_study
        from ..whatif.past import KnownThen
        from ..whatif.study import questions_of, trial
        from ..whatif.summary import step_rows, summary

        store, judge = self._store, None
        questions, study = questions_of(ranker, evidence), one_study(store, study)
        if qrels is not None and details:
            raise OstensiveError("--details lists the suggestions, and --qrels adds to the summary, so give only one.")
        if qrels is not None:
            from ..whatif.retrieval import Judge

            judge = Judge.parse(qrels, measure, policy)
        elif measure or policy != "top":
            raise OstensiveError(
                "--measure and --policy are about the expanded queries' results, so they need --qrels."
            )
        known = Known(store) if hindsight else KnownThen(store)
        found = trial(store, study, questions, known, judge, sessions, every_step)
        return step_rows(found, questions) if details else summary(study, found, questions)
