"""Searching collections, and expanding queries without feedback."""

from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from ..given import several
from ..results import Result
from .base import At, Study, operation
from .feedback import EvidenceKind, Ranker
from .own_rankers import OwnRankerOperations, with_own_rankers

if TYPE_CHECKING:
    import polars as pl

Collection = Annotated[str | None, "The collection. Needed only where there are several."]
Model = Annotated[str, "The retrieval model: bm25, 'bm25(k1=0.9, b=0.4)', clustered or characteristics."]
Words = Annotated[str, "A word or a query."]
Method = Annotated[str, "How the automatic thesaurus finds terms: cooccurrence, or neighbours that they share."]
TermsEach = Annotated[int, "How many terms the automatic thesaurus gives for each word."]


class SearchOperations(OwnRankerOperations):
    @with_own_rankers
    @operation()
    def search(
        self,
        query: Annotated[str | None, "Words, each with an optional weight: 'dense bread^2'."] = None,
        *,
        collection: Collection = None,
        top: Annotated[int, "How many documents."] = 10,
        skip: Annotated[int, "Leave out the first so many, to get a later page."] = 0,
        model: Model = "bm25",
        like: Annotated[list[str] | None, "Find documents like the one with this id."] = None,
        exclude: Annotated[list[str] | None, "Leave out the document with this id."] = None,
        session: Annotated[str | None, "Use this session's feedback, and by default its query."] = None,
        ranker: Ranker = "f4po",
        evidence: EvidenceKind = "auto",
        policy: Annotated[str, "Which terms feedback adds: 'top(k=10)', per_document or none."] = "top",
        at: At = None,
        revision: Annotated[int | None, "Search the collection as it was at this revision."] = None,
        study: Study = None,
    ) -> Result:
        """Search a collection: for words, for documents like others, or with a session's relevance feedback."""
        from ..feedback.ranking import Question
        from ..feedback.requests import moment_of
        from ..feedback.search_requests import Plan, more_like, results_of, with_feedback
        from ..text.catalogue import snapshot_of
        from ..text.queries import parse_query
        from ..text.retrieval import retrieval_model

        store, scoring = self._store, retrieval_model.parse(model)
        question = Question.parse(ranker, evidence, policy_spec=None if policy.lower() == "none" else policy)
        if query is None and not like and session is None:
            raise OstensiveError("Give a query, --like with a document's id, or --session.")
        if session is None:
            snapshot = snapshot_of(store, collection, revision)
            typed = parse_query(snapshot, query or "")
            plan = more_like(snapshot, typed, several(like)) if like else Plan(snapshot, typed)
        elif like:
            raise OstensiveError("--like and --session each say which documents are relevant, so give only one.")
        else:
            replay, _ = moment_of(store, session, study, question, at, None)
            snapshot = snapshot_of(store, collection or replay.names["collection"][0], revision)
            typed = None if query is None else parse_query(snapshot, query)
            plan = with_feedback(store, snapshot, typed, replay, question)
        return results_of(store, plan, scoring, top, skip, several(exclude))

    @operation(command=False)
    def thesaurus_terms(
        self,
        query: Words,
        *,
        entries: Annotated["pl.DataFrame | None", "A list of `terms`, a `relation`, and a list of `related`."] = None,
        method: Method = "cooccurrence",
        top: TermsEach = 5,
        collection: Collection = None,
    ) -> Result:
        """As `thesaurus`, given a frame in place of a file."""
        from ..text.catalogue import one_collection, snapshot_of
        from ..text.thesaurus import automatic, from_entries

        store = self._store
        if entries is None:
            return automatic(snapshot_of(store, collection), query, method, top)
        name = one_collection(store, collection) if collection or store.documents.collections else ""
        return from_entries(entries, query, store.documents.state(name).language())

    @operation()
    def related(
        self,
        query: Annotated[str, "The query."],
        *,
        top: Annotated[int, "How many searches."] = 10,
        collection: Collection = None,
        study: Study = None,
    ) -> "pl.DataFrame":
        """List related searches from the log. One that few people made is shown only if documents have its terms."""
        from ..feedback.related import related_searches
        from ..replay.finding import one_study

        return related_searches(self._store, one_study(self._store, study), collection, query, top)
