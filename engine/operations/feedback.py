"""Ranking expansion terms."""

from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from .base import At, Operations, Study, operation

if TYPE_CHECKING:
    import polars as pl

Ranker = Annotated[str, "The ranker, with any parameters, such as f4 or 'f4po(smoothing=0.05)'. See `rankers`."]
EvidenceKind = Annotated[str, "What counts as relevant: auto, judgements, clicks, dwell or pseudo."]


class FeedbackOperations(Operations):
    @operation()
    def terms(
        self,
        session: Annotated[str | None, "The session's id."] = None,
        *,
        all: Annotated[bool, "Rank for every session of the study."] = False,
        ranker: Ranker = "f4po",
        evidence: EvidenceKind = "auto",
        at: At = None,
        top: Annotated[int, "How many terms."] = 20,
        new: Annotated[bool, "Leave out terms that are already in the query."] = False,
        basis: Annotated[str | None, "Reproduce the ranking that came with this basis."] = None,
        study: Study = None,
    ) -> "pl.DataFrame":
        """Rank expansion terms for a session, or for all of them."""
        from ..feedback.ranking import Question
        from ..feedback.requests import terms_of_session, terms_of_study

        question = Question.parse(ranker, evidence, top, new)
        if all == (session is not None):
            raise OstensiveError("Name one session, or give --all for every session.")
        if session is not None:
            return terms_of_session(self._store, session, study, question, at, basis)
        if basis is not None:
            raise OstensiveError("A basis belongs to one session, so it cannot be used with --all.")
        return terms_of_study(self._store, study, question, at)

    @operation()
    def rankers(self) -> "pl.DataFrame":
        """List the rankers, with their parameters and formulas."""
        from ..feedback.rankers import ranker
        from ..tables import described

        return described(ranker, "ranker")
