"""What each ranker would have suggested at each moment."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from ..arrays import Array
from ..feedback.counts import Counts
from ..feedback.known import Known
from ..feedback.ranking import Question, batches, feedback_in
from ..feedback.relevant import Feedback
from ..feedback.scoring import Chosen, Scored, scores_of
from .moments import Moments

HIT_DEPTH = 10

Watcher = Callable[[int, Array, Feedback, Scored, int], None]
"""Is shown a question's number, some moments, their feedback, their scores, and the first one's place in the feedback."""


def suggestions(
    moments: Moments, questions: Sequence[Question], known: Known, watcher: Watcher | None = None
) -> list[pl.DataFrame]:
    """For each question, a row for each moment: the `best` terms, the ten best that were new to the session
    (`suggested`), and the `rank` among those of the first that the searcher added next."""
    size, added = len(moments.replay), moments.about["added"].to_list()
    found: list[list[tuple[list[str], list[str], int | None]]] = [[([], [], None)] * size for _ in questions]
    # Rankers that read the same documents share one gathering of counts.
    groups: dict[object, list[int]] = {}
    for number, question in enumerate(questions):
        groups.setdefault((question.evidence, question.reads_log), []).append(number)
    for numbers in groups.values():
        for sessions, feedback in feedback_in(moments.replay, questions[numbers[0]], known):
            vocabulary = feedback.collection.index.vocabulary
            for first, last in batches(feedback):
                counts, places = Counts(feedback, first, last), sessions[first:last].tolist()
                word_ids = [vocabulary.ids_of(added[place] or []) for place in places]
                wanted = [set(vocabulary.term_of.values[ids].tolist()) for ids in word_ids]
                for number in numbers:
                    scored = scores_of(counts, questions[number].ranker)
                    best = scored.best(questions[number].top)
                    new = scored.best_of(np.where(counts.tried, np.nan, scored.parts["score"]), HIT_DEPTH)
                    terms = _split(new, counts.term[new.candidates].tolist())
                    ranks = (
                        next((rank for rank, term in enumerate(offered, 1) if term in aim), None)
                        for offered, aim in zip(terms, wanted, strict=True)
                    )
                    lists = (_split(chosen, scored.words(chosen.candidates)) for chosen in (best, new))
                    for place, *outcome in zip(places, *lists, ranks, strict=True):
                        found[number][place] = tuple(outcome)
                    if watcher:
                        watcher(number, sessions[first:last], feedback, scored, first)
    schema = {"best": pl.List(pl.String), "suggested": pl.List(pl.String), "rank": pl.Int64}
    return [pl.DataFrame(rows, schema, orient="row") for rows in found]


def _split(chosen: Chosen, values: list) -> list[list]:
    ends = chosen.offsets.tolist()
    return [values[start:end] for start, end in zip(ends, ends[1:], strict=False)]


def overlap(a: pl.Series, b: pl.Series) -> pl.DataFrame:
    """The terms that two lists have in common, and their share of the longer; null where either is empty."""
    both = (a.list.len() > 0) & (b.list.len() > 0)
    shared = pl.when(both).then(a.list.set_intersection(b).list.len())
    return pl.select(shared=shared, overlap=shared / pl.max_horizontal(a.list.len(), b.list.len()))
