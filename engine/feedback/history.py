"""How terms rise and fall through a session."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..errors import OstensiveError
from ..replay.codes import RATING, SNIPPET
from ..replay.replay import Replay
from .known import Known
from .ranking import Question, rank

MAX_STEPS = 500
DEPTH = 1000


def term_history(session: Replay, question: Question, steps: int, known: Known) -> pl.DataFrame:
    """Each term that is ever in the top, at each moment at which it is among the best `DEPTH`."""
    if not 1 <= steps <= MAX_STEPS:
        raise OstensiveError(f"--steps should be from 1 to {MAX_STEPS}, not {steps}.")
    rows = np.flatnonzero(session.kinds != SNIPPET)
    ats = np.flatnonzero(session.kinds[rows] < RATING) + 1
    if len(ats) > steps:
        ats = ats[np.linspace(len(ats) - 1, 0, steps).round().astype(int)[::-1]]
    moments = session.prefixes(np.zeros(len(ats), np.int64), np.append(rows, len(session.kinds))[ats])
    ranking = rank(moments, replace(question, top=max(DEPTH, question.top)), known)
    ranked = ranking.frame(
        at=pl.Series(ats),
        iteration=pl.Series(moments.at_end(moments.query_terms.iterations, 1)),
        event=session.events.at(rows[ats - 1], "type"),
    )
    ever_top = pl.col("rank").min().over("term") <= question.top
    return ranked.filter(ever_top).select("at", "iteration", "event", "term", "rank", "score", "evidence", "relevant")
