"""Ranking expansion terms."""

from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from ..results import Result
from .base import At, SessionId, Study, operation
from .own_rankers import OwnRankerOperations, where_rankers_are, with_own_rankers

if TYPE_CHECKING:
    import polars as pl

Ranker = Annotated[str, "The ranker, with any parameters, such as f4 or 'f4po(smoothing=0.05)'. See `rankers`."]
EvidenceKind = Annotated[str, "What counts as relevant: auto, judgements, clicks, dwell or pseudo."]
New = Annotated[bool, "Leave out terms that are already in the query."]
Basis = Annotated[str | None, "Reproduce the ranking that came with this basis."]
Policy = Annotated[str, "Which terms to take: 'top(k=10)', interactive or per_document. See `policies`."]


class FeedbackOperations(OwnRankerOperations):
    @with_own_rankers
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
        new: New = False,
        basis: Basis = None,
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

    @with_own_rankers
    @operation()
    def expand(
        self,
        session: SessionId,
        *,
        policy: Policy = "top",
        ranker: Ranker = "f4po",
        evidence: EvidenceKind = "auto",
        at: At = None,
        basis: Basis = None,
        study: Study = None,
    ) -> "pl.DataFrame":
        """List the terms that an expansion policy adds to a session's query, or offers its searcher."""
        from ..feedback.ranking import Question
        from ..feedback.requests import terms_of_session

        question = Question.parse(ranker, evidence, policy_spec=policy)
        return terms_of_session(self._store, session, study, question, at, basis)

    @with_own_rankers
    @operation()
    def explain(
        self,
        session: SessionId,
        term: Annotated[str, "The term, in any of its spellings."],
        *,
        ranker: Ranker = "f4po",
        evidence: EvidenceKind = "auto",
        at: At = None,
        new: New = False,
        basis: Basis = None,
        study: Study = None,
    ) -> Result:
        """Show why a term got its score: the counts, and the documents and iterations behind them."""
        from ..feedback.explanation import explain
        from ..feedback.ranking import Question
        from ..feedback.requests import moment_of

        question = Question.parse(ranker, evidence, new=new)
        replay, known = moment_of(self._store, session, study, question, at, basis)
        return explain(replay, term, question, known)

    @with_own_rankers
    @operation()
    def term_history(
        self,
        session: SessionId,
        *,
        ranker: Ranker = "f4po",
        evidence: EvidenceKind = "auto",
        top: Annotated[int, "Follow every term that is ever among the best so many."] = 10,
        new: New = False,
        steps: Annotated[int, "At most so many moments, evenly spread over the searcher's actions."] = 60,
        study: Study = None,
    ) -> "pl.DataFrame":
        """Follow the ranks and scores of the best terms through a session."""
        from ..feedback.history import term_history
        from ..feedback.ranking import Question
        from ..feedback.requests import moment_of

        question = Question.parse(ranker, evidence, top, new)
        replay, known = moment_of(self._store, session, study, question, None, None)
        return term_history(replay, question, steps, known)

    @operation()
    def policies(self) -> "pl.DataFrame":
        """List the expansion policies."""
        from ..feedback.policies import policy
        from ..tables import described

        return described(policy, "policy")

    @where_rankers_are
    @operation()
    def rankers(self) -> "pl.DataFrame":
        """List the rankers, with their parameters and formulas."""
        from ..feedback.rankers import ranker
        from ..tables import described

        return described(ranker, "ranker")
