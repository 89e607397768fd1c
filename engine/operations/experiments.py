"""Asking what other rankers would have suggested."""

from typing import TYPE_CHECKING, Annotated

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
Latest = Annotated[int | None, "Only the latest so many sessions."]
EveryStep = Annotated[bool, "Also count the steps before a session's first click, view or judgement."]
Hindsight = Annotated[bool, "Rank against the collection as it is now, not as far as it was known at each step."]
Details = Annotated[bool, "List each step with its suggestions, in place of the summary."]


class ExperimentOperations(OwnRankerOperations):
    @with_own_rankers
    @operation()
    def whatif(
        self,
        *,
        rankers: Rankers = None,
        evidence: EvidenceKinds = None,
        sessions: Latest = None,
        every_step: EveryStep = False,
        hindsight: Hindsight = False,
        details: Details = False,
        study: Study = None,
    ) -> "Result | pl.DataFrame":
        """Replay a study under other rankers, using at each step only what was known then."""
        from ..replay.finding import one_study
        from ..whatif.study import questions_of, step_rows, summary, trial

        questions, study = questions_of(rankers, evidence), one_study(self._store, study)
        found = trial(self._store, study, questions, sessions, every_step, hindsight)
        return step_rows(found, questions) if details else summary(study, found, questions)
