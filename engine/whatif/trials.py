"""What each ranker would have suggested at each moment."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..feedback.counts import Counts
from ..feedback.known import Known
from ..feedback.ranking import Question, batches, feedback_in
from ..feedback.scoring import Chosen, Scored, scores_of
from .moments import Moments

if TYPE_CHECKING:
    from .retrieval import Searches

HIT_DEPTH = 10

Outcome = tuple[str, str, int | None]


def suggestions(
    moments: Moments, questions: Sequence[Question], known: Known, searches: "Searches | None"
) -> list[pl.DataFrame]:
    """For each question, a row for each moment: the `best` terms, the ten best that were new to the session
    (`suggested`), and the `rank` among those of the first that the searcher added next."""
    added = moments.about["added"].to_list()
    found: list[dict[int, Outcome]] = [{} for _ in questions]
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
                    found[number].update(zip(places, _outcomes(scored, questions[number].top, wanted), strict=True))
                    if searches:
                        searches.run(number, places[0], feedback, first, scored, questions[number].ranker)
    return [_frame([outcomes[moment] for moment in range(len(added))]) for outcomes in found]


def _outcomes(scored: Scored, top: int, wanted: list[set[int]]) -> Iterator[Outcome]:
    def joined(chosen: Chosen) -> list[str]:
        words = scored.words(chosen.candidates)
        return [" ".join(words[start:end]) for start, end in pairwise(chosen.offsets.tolist())]

    new = scored.best_of(np.where(scored.counts.tried, np.nan, scored.parts["score"]), HIT_DEPTH)
    terms = scored.counts.term[new.candidates].tolist()
    ranks = [
        next((rank for rank, term in enumerate(terms[start:end], 1) if term in added), None)
        for (start, end), added in zip(pairwise(new.offsets.tolist()), wanted, strict=True)
    ]
    return zip(joined(scored.best(top)), joined(new), ranks, strict=True)


def _frame(outcomes: list[Outcome]) -> pl.DataFrame:
    # Polars splits text many times faster than it converts Python lists.
    rows = pl.DataFrame(outcomes, {"best": pl.String, "suggested": pl.String, "rank": pl.Int64}, orient="row")
    return rows.with_columns(pl.col("best", "suggested").str.extract_all("[^ ]+"))


def overlap(a: pl.Series, b: pl.Series) -> pl.DataFrame:
    """The terms that two lists have in common, and their share of the longer; null where either is empty."""
    # Polars' set operations panic on a series that has empty chunks.
    a, b = a.rechunk(), b.rechunk()
    both = (a.list.len() > 0) & (b.list.len() > 0)
    shared = pl.when(both).then(a.list.set_intersection(b).list.len())
    return pl.select(shared=shared, overlap=shared / pl.max_horizontal(a.list.len(), b.list.len()))
