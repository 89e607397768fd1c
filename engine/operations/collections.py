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
EvaluatedStudy = Annotated[str | None, "Evaluate this study's logged results. A session's task is its topic."]
Measures = Annotated[list[str] | None, "Such as P@10, R@100, 'F(beta=2)@10', AP, nDCG@10, RR, IPrec or sDCG@10."]
Each = Annotated[bool, "Give a row for each topic or session, and not the means."]
NewStudy = Annotated[str, "The name of the new study."]
Conditions = Annotated[list[str] | None, "A ranker, which gets a condition of its own. By default f4 and f4po."]
People = Annotated[int, "How many fallible people. With 0, an ideal searcher does each topic in each condition."]
Rounds = Annotated[int, "The most searches in a session."]
Page = Annotated[int, "How many unseen documents each search shows."]
SystemPolicy = Annotated[str, "Which terms the system adds: 'top(k=10)' or per_document."]
Seed = Annotated[int, "The same seed gives the same sessions."]
_TOPICS = "Columns `topic`, `query` and optionally `description`."
_QRELS = "Columns `topic`, `doc_id` and `grade`."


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
        return current_documents(self._store, name, _several(doc_ids), replay)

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
            plan = more_like(snapshot, typed, _several(like)) if like else Plan(snapshot, typed)
        elif like:
            raise OstensiveError("--like and --session each say which documents are relevant, so give only one.")
        else:
            replay, _ = moment_of(store, session, study, question, at, None)
            snapshot = snapshot_of(store, collection or replay.names["collection"][0], revision)
            typed = None if query is None else parse_query(snapshot, query)
            plan = with_feedback(store, snapshot, typed, replay, question)
        return results_of(store, plan, scoring, top, skip, _several(exclude))

    @operation(command=False)
    def evaluate_frames(
        self,
        qrels: Annotated["pl.DataFrame", _QRELS],
        *,
        run: Annotated["pl.DataFrame | None", "Columns `topic`, `doc_id` and `score`."] = None,
        topics: Annotated["pl.DataFrame | None", _TOPICS] = None,
        study: EvaluatedStudy = None,
        measure: Measures = None,
        each: Each = False,
        collection: Collection = None,
        model: Model = "bm25",
    ) -> "pl.DataFrame":
        """As `evaluate`, given frames in place of files."""
        from ..evaluation.requests import LIST_MEASURES, SESSION_MEASURES, of_run, of_study, of_topics, parsed
        from ..text.catalogue import snapshot_of
        from ..text.retrieval import retrieval_model

        if sum(given is not None for given in (run, topics, study)) > 1:
            raise OstensiveError("Evaluate one thing at a time: --run, --topics or --study.")
        if run is not None:
            return of_run(run, qrels, parsed(_several(measure), LIST_MEASURES), each)
        if topics is not None:
            measures, scoring = parsed(_several(measure), LIST_MEASURES), retrieval_model.parse(model)
            return of_topics(snapshot_of(self._store, collection), topics, scoring, qrels, measures, each)
        return of_study(self._store, study, qrels, parsed(_several(measure), SESSION_MEASURES), each)

    @operation(command=False, writes=True)
    def simulate_frames(
        self,
        topics: Annotated["pl.DataFrame", _TOPICS],
        qrels: Annotated["pl.DataFrame", _QRELS],
        *,
        collection: Collection = None,
        study: NewStudy = "simulated",
        ranker: Conditions = None,
        people: People = 0,
        rounds: Rounds = 3,
        page: Page = 10,
        policy: SystemPolicy = "top",
        model: Model = "bm25",
        seed: Seed = 1,
    ) -> Result:
        """As `simulate`, given frames in place of files."""
        from ..simulation.design import Design
        from ..simulation.study import simulate

        design = Design.parse(study, _several(ranker) or ["f4", "f4po"], people, rounds, page, policy, model, seed)
        return simulate(self._store, collection, topics, qrels, design)


def _several(given: list[str] | str | None) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, [] if given is None else given))
