"""What-if with the caller's file of relevance judgements."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from ..engine import Workspace
from ..engine.operations import experiments as options
from ..engine.operations.base import Study, operation
from ..engine.results import Result

if TYPE_CHECKING:
    import polars as pl


class ExperimentFileOperations(Workspace):
    def whatif(self, *, qrels: Any = None, **asked: Any) -> "Result | pl.DataFrame":
        """As the workspace's, but `qrels` may also be a file."""
        if qrels is not None:
            from .collections.judgements import read_qrels

            asked["qrels"] = read_qrels(qrels)
        return super().whatif(**asked)

    @operation(command="whatif", local=True)
    def whatif_command(
        self,
        *,
        ranker: options.Rankers = None,
        evidence: options.EvidenceKinds = None,
        qrels: Annotated[Path | None, "Relevance judgements by task, to measure the expanded queries."] = None,
        measure: options.Measures = None,
        policy: options.Policy = "top",
        sessions: options.Latest = None,
        every_step: options.EveryStep = False,
        hindsight: options.Hindsight = False,
        details: options.Details = False,
        study: Study = None,
    ) -> "Result | pl.DataFrame":
        """Replay a study under other rankers, using at each step only what was known then."""
        return self.whatif(
            ranker=ranker, evidence=evidence, qrels=qrels, measure=measure, policy=policy, sessions=sessions,
            every_step=every_step, hindsight=hindsight, details=details, study=study,
        )  # fmt: skip
