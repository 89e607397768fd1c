"""How alike two rankers' lists are in each session: the paper's Table 9."""

import polars as pl

from ..feedback.known import Known
from ..feedback.ranking import Question, rank
from ..replay.loading import each_replay, spare_workers
from ..replay.replay import Replay
from ..store import Store
from .trials import overlap


def session_overlaps(store: Store, study: str, a: str, b: str, top: int = 20, evidence: str = "auto") -> pl.DataFrame:
    """`stream`, `session_id`, `shared` and `overlap` at the end of each session for which both have terms."""
    questions = [Question.parse(ranker, evidence, top) for ranker in (a, b)]

    def compared(replay: Replay) -> pl.DataFrame:
        names = replay.names["stream", "session_id"]
        rankings = (rank(replay, question, Known(store), spare_workers(streams)) for question in questions)
        frames = (ranking.frame(stream=names["stream"]) for ranking in rankings)
        first, second = (frame.group_by("stream").agg("term") for frame in frames)
        both = names.join(first, "stream", maintain_order="left").join(second, "stream", maintain_order="left")
        return both["stream", "session_id"].hstack(overlap(both["term"], both["term_right"]))

    streams, columns = (
        store.events.streams(study, 0, store.last_position),
        [*questions[0].columns, *questions[1].columns],
    )
    return pl.concat(rows for rows, _ in each_replay(store, streams, compared, columns, "Ranking"))
