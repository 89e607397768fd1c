"""What each ranker would have suggested at each moment."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..feedback.counts import Counts
from ..feedback.known import Known
from ..feedback.ranking import Question, batches, feedback_in
from ..feedback.scoring import Chosen, scores_of
from .moments import Moments

if TYPE_CHECKING:
    from .retrieval import Searches

HIT_DEPTH = 10


def suggestions(
    moments: Moments, questions: Sequence[Question], known: Known, searches: "Searches | None"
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
            for first, last in pairwise(range(len(sessions) + 1)) if searches else batches(feedback):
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
                    if searches:
                        searches.run(number, places[0], feedback, first, scored)
    schema = {"best": pl.List(pl.String), "suggested": pl.List(pl.String), "rank": pl.Int64}
    return [pl.DataFrame(rows, schema, orient="row") for rows in found]


def _split(chosen: Chosen, values: list) -> list[list]:
    return [values[start:end] for start, end in pairwise(chosen.offsets.tolist())]


def overlap(a: pl.Series, b: pl.Series) -> pl.DataFrame:
    """The terms that two lists have in common, and their share of the longer; null where either is empty."""
    both = (a.list.len() > 0) & (b.list.len() > 0)
    shared = pl.when(both).then(a.list.set_intersection(b).list.len())
    return pl.select(shared=shared, overlap=shared / pl.max_horizontal(a.list.len(), b.list.len()))
