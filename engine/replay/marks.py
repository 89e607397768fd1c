"""What each session has done with each document."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from ..kernel import Kernel
from .codes import CLICK, JUDGEMENT, SNIPPET, VIEW, WITHDRAWN
from .records import Records


class Marks(NamedTuple):
    """One entry for each session and document, in order of first mention. A row is -1 where there is none."""

    session: Array
    document: Array
    """An index into `doc_ids`."""
    judged_row: Array
    """The judgement that stands."""
    opened_row: Array
    """The latest click or view."""
    timed_row: Array
    """The latest view with a reading time."""
    snippet_row: Array
    """The latest text that the session saw."""
    dwell_ms: Array
    """All its reading times together."""
    doc_ids: pl.Series


def find_marks(events: Records, kinds: Array, sessions: Array) -> Marks:
    codes, doc_ids = events.codes("doc_id")
    named, dwell = codes >= 0, events.numbers("dwell_ms", 0.0)
    if (is_snippet := kinds == SNIPPET).any():
        named &= ~is_snippet | events.given("text") | events.given("title")
    rows = np.flatnonzero(named)
    found, dwell_ms = _mark.sized(2 * len(rows))(rows, sessions, kinds, codes, dwell, len(doc_ids))
    return Marks(*found.T, dwell_ms=dwell_ms, doc_ids=doc_ids)


@Kernel
def _mark(
    rows: Array, sessions: Array, kinds: Array, documents: Array, dwell: Array, document_count: int
) -> tuple[Array, Array]:
    marks, dwell_ms = np.full((len(rows), 6), -1), np.zeros(len(rows))
    mark_of = np.full(document_count, -1)
    count = 0
    for row in rows:
        mark = mark_of[documents[row]]
        if mark < 0 or marks[mark, 0] != sessions[row]:
            mark = mark_of[documents[row]] = count
            marks[mark, 0], marks[mark, 1] = sessions[row], documents[row]
            count += 1
        kind = kinds[row]
        if kind == JUDGEMENT:
            marks[mark, 2] = row
        elif kind == WITHDRAWN:
            marks[mark, 2] = -1
        elif kind in (CLICK, VIEW):
            marks[mark, 3] = row
            if dwell[row] > 0:
                marks[mark, 4] = row
                dwell_ms[mark] += dwell[row]
        else:
            marks[mark, 5] = row
    return marks[:count], dwell_ms[:count]
