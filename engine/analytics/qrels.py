"""Relevance labels for a test collection, from what searchers judged or clicked."""

from collections.abc import Callable

import numpy as np
import polars as pl

from ..errors import OstensiveError
from ..evaluation.judgements import trec_id
from ..notes import note
from ..replay.loading import each_replay
from ..replay.replay import Replay
from ..store import Store
from . import searches
from .health import by_rank, ranks_of
from .selection import Selection, in_order
from .sums import COUNT, counted, of_sessions

DEEPEST = 1_000


def _queries(replay: Replay) -> pl.Series:
    """For each search, its text, or that of the query that a feedback search built on. The last is for no search."""
    rows = replay.searches.rows
    texts = pl.DataFrame({"text": replay.events.at(rows, "text"), "session": replay.sessions[rows]})
    return (
        texts.select(searches.plain(pl.col("text")).forward_fill().over("session")).to_series().extend_constant(None, 1)
    )


def judged_rows(replay: Replay) -> pl.DataFrame:
    """The standing judgements, with grades counted from the lowest."""
    rows = replay.marks.judged_row[replay.marks.judged_row >= 0]
    judged = replay.events.frame(rows, "stream", "doc_id", "grade", "min_grade")
    query = _queries(replay).gather(searches.search_of(replay)[rows])
    return judged.select("stream", "doc_id", query=query, grade=pl.col("grade") - pl.col("min_grade"))


def shown_rows(replay: Replay) -> pl.DataFrame:
    """Each result of each search, at its best rank, and whether it was opened."""
    shown = searches.shown(replay)
    rows = pl.DataFrame({"search": shown.search, "doc_id": shown.doc_id, "rank": shown.rank}).filter(shown.search >= 0)
    opened = searches.opened(replay).select("search", "doc_id", clicks=1)
    rows = rows.group_by("search", "doc_id").agg(pl.min("rank")).join(opened, on=["search", "doc_id"], how="left")
    search = rows["search"].to_numpy()
    stream = replay.events.at(replay.searches.rows[search], "stream")
    return rows.select(stream, "doc_id", "rank", pl.col("clicks").fill_null(0), query=_queries(replay).gather(search))


def labels(store: Store, selection: Selection, evidence: str, topic: str | None) -> pl.DataFrame:
    """`topic`, `doc_id`, `grade`, and the counts behind the grade."""
    topic = topic or ("task" if selection.totals["task"].sum() else "query")
    sessions = selection.part().sessions("task", session=pl.col("session_id"))
    keys = ["topic", "doc_id"]

    def summed(rows_of: Callable[[Replay], pl.DataFrame], *sums: pl.Expr) -> pl.DataFrame:
        def work(replay: Replay) -> pl.DataFrame:
            return counted(of_sessions(rows_of(replay), sessions).rename({topic: "topic"}), keys, *sums)

        streams = store.events.streams(selection.study, 0, store.last_position)
        parts = each_replay(store, streams, work, searches.COLUMNS)
        rows = pl.concat(part for part, _ in parts).group_by(keys).sum()
        has_topic = pl.col("topic").fill_null("") != ""
        if left_out := rows.filter(~has_topic)[COUNT].sum():
            note(f"{left_out:,} judgement(s) or result(s) belong to no {topic} and are left out.")
        return in_order(rows.filter(has_topic), ["topic"], "doc_id")

    if evidence == "judgements":
        if "judgements" not in selection.fields.logged:
            raise OstensiveError(f"The study {selection.study!r} has no judgements. Try --evidence clicks.")
        mean = pl.col("grade") / pl.col(COUNT)
        rows = summed(judged_rows, pl.sum("grade"), (pl.col("grade") > 0).sum().alias("relevant"))
        # On a fine scale, rounding alone would turn a document that most found relevant into one that is not.
        grade = pl.max_horizontal((mean + 0.5).floor(), (2 * pl.col("relevant") >= pl.col(COUNT)).cast(pl.Float64))
        return rows.select(*keys, grade=grade.cast(pl.Int64), mean_grade=mean, judgements=COUNT)
    rates = by_rank(ranks_of(selection), DEEPEST).drop_nulls("click_through_rate")
    if not rates["click_through_rate"].sum():
        raise OstensiveError("Labels from clicks need both clicks and the result lists that they were made in.")
    chance = np.zeros(DEEPEST + 2)
    chance[rates["rank"].to_numpy()] = rates["click_through_rate"].to_numpy()
    expected = pl.lit(pl.Series(chance)).gather(pl.col("rank").clip(None, DEEPEST + 1))
    rows = summed(lambda replay: shown_rows(replay).with_columns(expected=expected), pl.sum("clicks", "expected"))
    ratio = (pl.col("clicks") / pl.col("expected")).round(9)
    grade = pl.when(pl.col("clicks") > 0).then(1 + (ratio >= 1).cast(pl.Int64) + (ratio >= 2)).otherwise(0)
    # No click is evidence against a document only if one was to be expected.
    rows = rows.filter((pl.col("clicks") > 0) | (pl.col("expected").round(9) >= 1))
    return rows.select(*keys, grade.alias("grade"), "clicks", "expected", shown=COUNT)


def as_trec(rows: pl.DataFrame) -> str:
    fields = (trec_id(pl.col("topic")), pl.lit("0"), trec_id(pl.col("doc_id")), "grade")
    return "\n".join(rows.select(pl.concat_str(*fields, separator=" ")).to_series())
