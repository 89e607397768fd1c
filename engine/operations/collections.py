"""Searching collections, evaluating searches and simulating searchers."""

from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from ..results import Result
from .base import At, Operations, Study, operation
from .feedback import EvidenceKind, Ranker

if TYPE_CHECKING:
    import polars as pl

Collection = Annotated[str | None, "The collection. Needed only where there are several."]
Model = Annotated[str, "The retrieval model: bm25, 'bm25(k1=0.9, b=0.4)' or characteristics (the paper's)."]


class CollectionOperations(Operations):
    @operation()
    def collections(self) -> "pl.DataFrame":
        """List the collections, with their size, revision and language."""
        from ..text.catalogue import collection_rows

        return collection_rows(self._store)

    @operation()
    def documents(
        self,
        doc_ids: Annotated[list[str], "The documents' ids."],
        *,
        collection: Collection = None,
        session: Annotated[str | None, "Use this session's collection, and the snippets that it saw."] = None,
        study: Study = None,
    ) -> "pl.DataFrame":
        """Show the title and text of documents. Both are empty for an id that is not known."""
        from ..replay.finding import find_session
        from ..text.catalogue import current_documents, one_collection

        replay = None if session is None else find_session(self._store, session, study)
        name = replay.names["collection"][0] if replay and not collection else one_collection(self._store, collection)
        return current_documents(self._store, name, [doc_ids] if isinstance(doc_ids, str) else doc_ids, replay)

    @operation(command=False)
    def build_index(self, *, collection: Collection = None) -> None:
        """Analyse a collection's new documents now, so that the next search or ranking does not have to."""
        from ..text.catalogue import snapshot_of

        snapshot_of(self._store, collection)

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
            plan = more_like(snapshot, typed, like) if like else Plan(snapshot, typed)
        elif like:
            raise OstensiveError("--like and --session each say which documents are relevant, so give only one.")
        else:
            replay, _ = moment_of(store, session, study, question, at, None)
            snapshot = snapshot_of(store, collection or replay.names["collection"][0], revision)
            plan = with_feedback(snapshot, None if query is None else parse_query(snapshot, query), replay, question)
        return results_of(store, plan, scoring, top, skip, exclude or [])

    @operation(command=False, writes=True)
    def simulate_searchers(
        self,
        topics: Annotated["pl.DataFrame", "Columns `topic`, `query` and optionally `description`."],
        qrels: Annotated["pl.DataFrame", "Columns `topic`, `doc_id` and `grade`."],
        *,
        collection: Collection = None,
        study: Annotated[str, "The new study's name."] = "simulated",
        rankers: Annotated[list[str] | None, "One condition for each. By default f4 and f4po."] = None,
        people: Annotated[int, "How many fallible people. With 0, an ideal searcher does every topic."] = 0,
        rounds: Annotated[int, "The most searches in a session."] = 3,
        page: Annotated[int, "Unseen documents shown by each search."] = 10,
        policy: Annotated[str, "Which terms the system adds."] = "top",
        model: Model = "bm25",
        seed: Annotated[int, "The same seed gives the same sessions."] = 1,
    ) -> Result:
        """Write a study of simulated sessions, given topics and judgements as frames."""
        from ..simulation.design import Design
        from ..simulation.study import simulate

        design = Design.parse(study, rankers or ["f4", "f4po"], people, rounds, page, policy, model, seed)
        return simulate(self._store, collection, topics, qrels, design)
