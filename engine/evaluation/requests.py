"""Evaluating a run, our own search for some topics, or the result lists of a study's sessions."""

import numpy as np
import polars as pl

from ..analytics.searches import shown
from ..arrays import Array
from ..errors import OstensiveError
from ..notes import note
from ..replay.finding import one_study
from ..replay.loading import each_replay
from ..replay.replay import Replay
from ..specs import Spec
from ..store import Store
from ..text.index import Snapshot
from ..text.queries import parse_query
from ..text.retrieval import search
from .judgements import checked_qrels, checked_topics, trec_id
from .measures import Measure, lists_of, measured

DEPTH = 1_000
LIST_MEASURES = ("P@10", "R@100", "F@10", "AP", "nDCG@10")
SESSION_MEASURES = ("P@10", "nDCG@10", "sDCG@10")


def parsed(measures: list[str] | None, default: tuple[str, ...]) -> list[Measure]:
    return list(dict.fromkeys(map(Measure.parse, measures or default)))


def of_run(run: pl.DataFrame, qrels: pl.DataFrame, measures: list[Measure], each: bool) -> pl.DataFrame:
    lists, judged = lists_of(run), checked_qrels(qrels).select("topic").unique(maintain_order=True)
    missing = judged.join(lists, trec_id(pl.col("topic")), "anti", maintain_order="left")
    if 0 < missing.height < judged.height:
        note(f"{missing.height:,} judged topic(s) are not in the run, and count as 0.")
        lists = pl.concat([lists, missing], how="diagonal")
    return _by_topic(lists, qrels, measures, each)


def of_topics(
    collection: Snapshot,
    topics: pl.DataFrame,
    model: Spec[Array],
    qrels: pl.DataFrame,
    measures: list[Measure],
    each: bool,
) -> pl.DataFrame:
    topics, doc_ids = checked_topics(topics), collection.index.doc_ids
    depth = max(DEPTH, *(measure.cutoff or 0 for measure in measures))
    found = (search(collection, parse_query(collection, query), depth, model).rows for query in topics["query"])
    results = pl.Series([[doc_ids[row] for row in rows.tolist()] for rows in found], dtype=pl.List(pl.String))
    return _by_topic(topics.select("topic", results=results), qrels, measures, each)


def _by_topic(lists: pl.DataFrame, qrels: pl.DataFrame, measures: list[Measure], each: bool) -> pl.DataFrame:
    values = measured(lists, qrels, measures)
    _check_judged(lists, values, qrels, "topic")
    if each:
        return values
    means = values.drop("topic").mean().unpivot(variable_name="measure", value_name="mean")
    return means.with_columns(topics=values.height)


def _check_judged(given: pl.DataFrame, judged: pl.DataFrame, qrels: pl.DataFrame, unit: str) -> None:
    if not judged.height:
        ours, theirs = (
            ", ".join(frame["topic"].cast(pl.String).drop_nulls().unique(maintain_order=True).head(3)) or "none"
            for frame in (given, qrels)
        )
        raise OstensiveError(f"Nothing matches a topic of the qrels, which has ids such as {theirs}. Here: {ours}.")
    if left_out := given[unit].n_unique() - judged[unit].n_unique():
        note(f"{left_out:,} {unit.removesuffix('_id')}(s) were left out, because the qrels do not judge their topic.")


def of_study(store: Store, study: str | None, qrels: pl.DataFrame, measures: list[Measure], each: bool) -> pl.DataFrame:
    """A session's topic is its task, or else its id. Its value is the mean over its searches that logged results."""
    streams = store.events.streams(one_study(store, study), 0, store.last_position)
    columns = ("results", "first_rank", "task", "user_id", "condition", "practice", "simulated")
    lists = pl.concat(part for part, _ in each_replay(store, streams, _logged_lists, columns))
    if not lists.height:
        raise OstensiveError("No search in this study logged its results, so there is nothing to evaluate.")
    values = measured(lists, qrels, measures)
    _check_judged(lists, values, qrels, "session_id")
    names, summed = values.columns[lists.width - 1 :], [str(measure) for measure in measures if measure.is_summed]
    sessions = values.group_by("session_id", "user_id", "condition", "task", "simulated").agg(
        pl.len().alias("searches"), *(pl.sum(name) if name in summed else pl.mean(name) for name in names)
    )
    if each:
        return sessions.sort("session_id")
    means = sessions.group_by("condition", "simulated").agg(pl.len().alias("sessions"), pl.mean(*names))
    return means.sort("condition")


def _logged_lists(replay: Replay) -> pl.DataFrame:
    """Each search's results, with further pages at their ranks."""
    searches, results = replay.searches, shown(replay)
    lists: dict[int, dict[int, str]] = {number: {} for number in np.flatnonzero(searches.results_rows >= 0).tolist()}
    for number, rank, doc_id in zip(results.search.tolist(), results.rank.tolist(), results.doc_id, strict=True):
        if number in lists and rank <= DEPTH:
            lists[number].setdefault(rank, doc_id)
    # A rank that no page showed gets an id of its own, which no qrels judge.
    ranked = [[ids.get(rank, f"\x1f{rank}") for rank in range(1, max(ids, default=0) + 1)] for ids in lists.values()]
    rows = searches.rows[list(lists)]
    labels = (replay.first(name) for name in ("user_id", "condition", "task"))
    flags = (replay.first(name).fill_null(False) for name in ("simulated", "practice"))
    topics = replay.first("task").fill_null(replay.names["session_id"])
    sessions = replay.names.select("session_id", *labels, *flags, topic=topics)[replay.sessions[rows]]
    found = sessions.with_columns(
        search=replay.search_numbers[rows], results=pl.Series(ranked, dtype=pl.List(pl.String))
    )
    return found.filter(~pl.col("practice")).drop("practice")
