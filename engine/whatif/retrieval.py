"""How each expanded query would have done on the documents that its searcher had not yet seen."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..errors import OstensiveError
from ..evaluation.judgements import trec_id
from ..evaluation.measures import Lists, Measure, grades_by_topic
from ..feedback.evidence import listed, result_lists
from ..feedback.policies import policy
from ..feedback.relevant import Feedback
from ..feedback.scoring import Chosen, Scored
from ..feedback.searching import added_by, reweighted
from ..given import several
from ..replay.replay import Replay
from ..specs import Spec
from ..store import Store
from ..text.index import collection_at
from ..text.retrieval import WeightedTerms, search
from .moments import Moments

DEFAULT_MEASURES = ("nDCG@10", "P@10", "AP@100")
DEPTH = 1000
"""Of a list whose measure has no cutoff."""
UNEXPANDED = -1
"""In place of a question's number: the query as it stood."""


@dataclass(frozen=True)
class Judge:
    grades: dict[str, dict[str, int]]
    measures: list[Measure]
    policy: Spec[Chosen]

    @classmethod
    def parse(cls, qrels: pl.DataFrame, measures: list[str] | str | None, policy_spec: str) -> "Judge":
        parsed = list(map(Measure.parse, several(measures) or DEFAULT_MEASURES))
        if any(measure.is_summed for measure in parsed):
            raise OstensiveError("Session DCG measures a whole session, and whatif measures one search at a time.")
        return cls(grades_by_topic(qrels), parsed, policy.parse(policy_spec))


class Searches:
    """The searches run for some moments. A session's topic is its task, or its id if it has none."""

    def __init__(self, store: Store, moments: Moments, judge: Judge) -> None:
        self._store, self._judge, self._size = store, judge, len(moments.replay)
        self._depth = max(measure.cutoff or DEPTH for measure in judge.measures)
        self._seen, self._unseen = _seen(moments.replay), {}
        self._ranked: dict[int, dict[int, list[str]]] = defaultdict(dict)
        topics = trec_id(pl.coalesce("task", "session_id"))
        about = moments.about.select(topics, pl.col("is_end") | pl.col("before_search"))
        seen = _as_in_qrels(list(map(list, self._seen)))
        for moment, (topic, is_due) in enumerate(about.iter_rows()):
            grades = judge.grades.get(topic, {}) if is_due else {}
            unseen = {doc_id: grades[doc_id] for doc_id in grades.keys() - seen[moment]}
            if any(unseen.values()):
                self._unseen[moment] = unseen

    def run(self, question: int, moment: int, feedback: Feedback, place: int, scored: Scored, ranker: Spec) -> None:
        """`scored` is of one moment, which has this `place` in the feedback."""
        if moment not in self._unseen:
            return
        collection = collection_at(self._store, feedback.collection.index.collection)
        seen = collection.rows_of(list(self._seen[moment]))

        def results(query: WeightedTerms) -> list[str]:
            rows = search(collection, query, self._depth, exclude=seen).rows
            return [collection.index.doc_ids[row] or "" for row in rows.tolist()]

        typed = dict.fromkeys(feedback.queries().part(place, place + 1).terms.tolist(), 1.0)
        added = added_by(self._judge.policy, scored)
        self._ranked[question][moment] = results(reweighted(typed, added, scored, ranker))
        if moment not in self._ranked[UNEXPANDED]:
            self._ranked[UNEXPANDED][moment] = results(typed)

    def measured(self, question: int) -> pl.DataFrame:
        """A row for each moment, which is null where nothing relevant was left to find."""
        moments = list(self._unseen)
        ranked = _as_in_qrels([self._ranked[question][each] for each in moments])
        lists = Lists(ranked, list(self._unseen.values()), np.ones(len(moments)))
        columns = {}
        for measure in self._judge.measures:
            for name, values in measure.columns(lists).items():
                columns[name] = np.full(self._size, np.nan)
                columns[name][moments] = values
        return pl.DataFrame(columns, nan_to_null=True)


def _as_in_qrels(lists: list[list[str]]) -> list[list[str]]:
    return pl.Series(lists, dtype=pl.List(pl.String)).list.eval(trec_id(pl.element())).to_list()


def _seen(replay: Replay) -> list[set[str]]:
    """For each session, the documents in its result lists, and any others that it opened or judged."""
    shown, marks = listed(replay, *result_lists(replay), DEPTH), replay.marks
    used = (marks.opened_row >= 0) | (marks.judged_row >= 0)
    seen: list[set[str]] = [set() for _ in range(len(replay))]
    for sessions, doc_ids in (
        (shown.session, shown.doc_ids.gather(shown.document)),
        (marks.session[used], marks.doc_ids.gather(marks.document[used])),
    ):
        for session, doc_id in zip(sessions.tolist(), doc_ids, strict=True):
            seen[session].add(doc_id)
    return seen
