"""What each ranker would have suggested at each moment."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, offsets_of, spans
from ..feedback.counts import Counts
from ..feedback.known import Known
from ..feedback.ranking import Question, batches, feedback_in
from ..feedback.relevant import Queries
from ..feedback.scoring import Chosen, scores_of
from ..text.vocabulary import Vocabulary
from .moments import Moments

if TYPE_CHECKING:
    from .retrieval import Searches

HIT_DEPTH = 10


class _Listed(NamedTuple):
    """The words of some moments' lists, one list after another."""

    moments: Array
    words: Array


def suggestions(
    moments: Moments, questions: Sequence[Question], known: Known, searches: "Searches | None"
) -> list[pl.DataFrame]:
    """For each question, a row for each moment: the `best` terms, the ten best that were new to the session
    (`suggested`), and the `rank` among those of the first that the searcher added next."""
    added = moments.about["added"]
    added_words, sizes = added.explode(empty_as_null=False, keep_nulls=False), added.list.len().fill_null(0).to_numpy()
    added_at, ranks = offsets_of(sizes), np.zeros((len(questions), len(added)), np.int64)
    lists: dict[tuple[int, str], dict[Vocabulary, list[_Listed]]] = defaultdict(lambda: defaultdict(list))
    # Rankers that read the same documents share one gathering of counts.
    groups: dict[object, list[int]] = {}
    for number, question in enumerate(questions):
        groups.setdefault((question.evidence, question.reads_log), []).append(number)
    for numbers in groups.values():
        for sessions, feedback in feedback_in(moments.replay, questions[numbers[0]], known):
            vocabulary, lengths = feedback.collection.index.vocabulary, sizes[sessions].astype(np.int64)
            word_ids = vocabulary.ids_of(added_words[spans(added_at[sessions], lengths)].to_list())
            next_terms = Queries(offsets_of(lengths), vocabulary.term_of.values[word_ids])
            for first, last in pairwise(range(len(sessions) + 1)) if searches else batches(feedback):
                counts, places, wanted = (
                    Counts(feedback, first, last),
                    sessions[first:last],
                    next_terms.part(first, last),
                )
                is_wanted = counts.among(*wanted, np.ones(len(wanted.terms))) > 0
                for number in numbers:
                    scored = scores_of(counts, questions[number].ranker)
                    new = scored.best_of(np.where(counts.tried, np.nan, scored.parts["score"]), HIT_DEPTH)
                    ranks[number, places] = _first_hits(new, is_wanted)
                    for name, (offsets, chosen) in (("best", scored.best(questions[number].top)), ("suggested", new)):
                        listed = _Listed(places.repeat(np.diff(offsets)), counts.words_of(chosen))
                        lists[number, name][vocabulary].append(listed)
                    if searches:
                        searches.run(number, int(places[0]), feedback, first, scored, questions[number].ranker)
    return [
        pl.DataFrame({name: _spelled(lists[number, name], len(added)) for name in ("best", "suggested")}).with_columns(
            rank=pl.Series(found).replace(0, None)
        )
        for number, found in enumerate(ranks)
    ]


def _first_hits(chosen: Chosen, is_wanted: Array) -> Array:
    """For each session, the rank of its first candidate that is wanted, or 0."""
    hits = np.append(np.flatnonzero(is_wanted[chosen.candidates]), len(chosen.candidates))
    firsts = hits[hits.searchsorted(chosen.offsets[:-1])]
    return np.where(firsts < chosen.offsets[1:], firsts - chosen.offsets[:-1] + 1, 0)


def _spelled(lists: dict[Vocabulary, list[_Listed]], count: int) -> pl.Series:
    """A list of words for each of so many moments."""
    # Each moment also gets a null, so that one without words has a list too.
    rows = [pl.DataFrame({"moment": np.arange(count)}).with_columns(word=pl.lit(None, pl.String))]
    for vocabulary, parts in lists.items():
        moments, words = map(np.concatenate, zip(*parts, strict=True))
        rows.append(pl.DataFrame({"moment": moments, "word": vocabulary.spelled(words)}))
    return pl.concat(rows).group_by("moment", maintain_order=True).agg("word")["word"].list.slice(1)


def overlap(a: pl.Series, b: pl.Series) -> pl.DataFrame:
    """The terms that two lists have in common, and their share of the longer; null where either is empty."""
    # Polars' set operations panic on a series that has empty chunks.
    a, b = a.rechunk(), b.rechunk()
    both = (a.list.len() > 0) & (b.list.len() > 0)
    shared = pl.when(both).then(a.list.set_intersection(b).list.len())
    return pl.select(shared=shared, overlap=shared / pl.max_horizontal(a.list.len(), b.list.len()))
