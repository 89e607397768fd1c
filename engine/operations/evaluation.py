"""Measuring searches against relevance judgements, and simulating searchers from them."""

from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from ..given import several
from ..results import Result
from .base import Operations, operation
from .searching import Collection, Model

if TYPE_CHECKING:
    import polars as pl

EvaluatedStudy = Annotated[str | None, "Evaluate this study's logged results. A session's task is its topic."]
Measures = Annotated[list[str] | None, "Such as P@10, R@100, 'F(beta=2)@10', AP, nDCG@10, RR, IPrec or sDCG@10."]
Each = Annotated[bool, "Give a row for each topic or session, and not a summary."]
NewStudy = Annotated[str, "The name of the new study."]
Conditions = Annotated[list[str] | None, "A ranker, which gets a condition of its own. By default f4 and f4po."]
People = Annotated[int, "How many fallible people. With 0, an ideal searcher does each topic in each condition."]
Rounds = Annotated[int, "The most searches in a session."]
Page = Annotated[int, "How many unseen documents each search shows."]
SystemPolicy = Annotated[str, "Which terms the system adds: 'top(k=10)' or per_document."]
Seed = Annotated[int, "The same seed gives the same sessions."]
_TOPICS = "Columns `topic`, `query` and optionally `description`."
_QRELS = "Columns `topic`, `doc_id` and `grade`."


class EvaluationOperations(Operations):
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
            return of_run(run, qrels, parsed(several(measure), LIST_MEASURES), each)
        if topics is not None:
            measures, scoring = parsed(several(measure), LIST_MEASURES), retrieval_model.parse(model)
            return of_topics(snapshot_of(self._store, collection), topics, scoring, qrels, measures, each)
        return of_study(self._store, study, qrels, parsed(several(measure), SESSION_MEASURES), each)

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
        each: Each = False,
    ) -> Result:
        """As `simulate`, given frames in place of files."""
        from ..simulation.design import Design
        from ..simulation.study import simulate

        design = Design.parse(study, several(ranker) or ["f4", "f4po"], people, rounds, page, policy, model, seed)
        return simulate(self._store, collection, topics, qrels, design, each)
