"""The moments at which a study is put to the question."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import offsets_of, spans
from ..feedback.reformulations import reformulations_in
from ..replay.codes import CLICK, JUDGEMENT, SNIPPET, TERM_ADDED
from ..replay.replay import Replay

COLUMNS = ("user_id", "task", "practice", "simulated", "results")
MAX_MOMENTS = 200
"""Of one session. Each is replayed from the session's start, so a longer one is sampled evenly."""
RECORDS_AT_ONCE = 100_000


class Moments(NamedTuple):
    replay: Replay
    """Each moment as a session of its own."""
    about: pl.DataFrame
    """`session_id`, `person`, `task`, `at`, the words `added` next (or null), and whether the moment `is_end` of its
    session or comes `before_search`."""


def moments_of(replay: Replay, every_step: bool, searches: bool) -> Iterator[Moments]:
    """Before each reformulation, at each session's end and, if asked, before each search after the first."""
    found, sessions = reformulations_in(replay), np.arange(len(replay))
    sizes = found.end - found.split
    words = pl.Series(replay.query_terms.words, dtype=pl.String).gather(found.words[spans(found.split, sizes)])
    added = pl.DataFrame({"step": np.arange(len(sizes)).repeat(sizes), "added": words})
    added = added.group_by("step", maintain_order=True).agg("added")["added"]
    parts = [
        pl.DataFrame({"session": found.session, "row": found.first_row, "added": added}),
        pl.DataFrame({"session": sessions, "row": replay.offsets[1:], "is_end": np.ones(len(replay), bool)}),
        _before_searches(replay).filter(searches),
    ]
    table = pl.concat(parts, how="diagonal_relaxed").group_by("session", "row")
    table = table.agg(pl.col("added").drop_nulls().first(), pl.col("is_end", "before_search").any()).sort(
        "row", "session"
    )
    session, row = table["session"].to_numpy(), table["row"].to_numpy()

    def so_far(chosen: np.ndarray) -> np.ndarray:
        counts = offsets_of(chosen)
        return counts[row] - counts[replay.offsets[session]]

    has_feedback = so_far((replay.kinds >= CLICK) & (replay.kinds <= JUDGEMENT)) > 0
    names = replay.names["session_id"]
    table = table.with_columns(
        session_id=names.gather(session),
        person=("user " + replay.first("user_id")).fill_null("session " + names).gather(session),
        task=replay.first("task").gather(session),
        at=so_far(replay.kinds != SNIPPET),
        records=row - replay.offsets[session],
    ).filter((has_feedback | every_step) & ~replay.first("practice").fill_null(False).to_numpy()[session])
    from_end, stride = pl.int_range(pl.len()).reverse(), (pl.len() + MAX_MOMENTS - 1) // MAX_MOMENTS
    table = table.filter((from_end % stride == 0).over("session"))
    for part in table.with_columns(part=pl.col("records").cum_sum() // RECORDS_AT_ONCE).partition_by("part"):
        prefixes = replay.prefixes(part["session"].to_numpy(), part["records"].to_numpy())
        yield Moments(prefixes, part.drop("session", "row", "records", "part"))


def _before_searches(replay: Replay) -> pl.DataFrame:
    """Where the making of each later search began: its first keystroke, or the first term added for it."""
    search_of, numbers = replay.searches.search_of, replay.search_numbers
    rows = np.flatnonzero((search_of >= 0) | (replay.kinds == TERM_ADDED))
    number = numbers[rows] + 1
    typed = search_of[rows] >= 0
    number[typed] = numbers[replay.searches.rows[search_of[rows[typed]]]]
    making = pl.DataFrame({"session": replay.sessions[rows], "number": number, "row": rows}).filter(number > 1)
    return making.group_by("session", "number").agg(pl.min("row"), before_search=pl.lit(True)).drop("number")
