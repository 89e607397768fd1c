"""The tables of a DuckDB export, and what their columns mean."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from ...schemas.columns import rules
from ..intake.append import append
from ..intake.batch import Table
from ..notes import listening
from ..replay import tables
from ..replay.loading import each_replay, replay_of
from ..replay.replay import COLUMNS, Replay
from ..store import Store
from ..store.export_file import ExportFile
from .exporting import as_records

_SESSION = {"study": "The study.", "session_id": "The session, within its study."}
TABLES = {
    "sessions": (
        tables.session_rows,
        "One row for each session.",
        {
            "user_id": "The first user that its events name.",
            "condition": "The first condition that its events name.",
            "task": "The first task that its events name.",
            "events": "Its events, not counting snippets.",
            "queries": "Its query records.",
            "searches": "Its searches, with type-ahead folded in.",
            "clicks": "Its click records.",
            "judgements": "Its judgement records, including those later changed or withdrawn.",
            "iterations": "The iteration that it ended in, from 1.",
            "started": "The time of its first event, in UTC.",
            "ended": "The time of its last event, in UTC.",
            "clock": "Whether its times are `real`, `relative` or `none`.",
            "simulated": "No person was involved.",
            "practice": "It was a practice run, which stays out of the statistics.",
        },
    ),
    "judgements": (
        tables.judgement_rows,
        "The judgements that stand at the end of each session.",
        {
            "doc_id": "The document.",
            "grade": "The grade as given.",
            "degree": "The grade on a scale from 0, not relevant, to 1.",
            "iteration": "The iteration in which it was given.",
        },
    ),
    "episodes": (
        tables.episode_rows,
        "One row for each time that a term entered a session's query.",
        {
            "term": "The term as spelled.",
            "stem": "The term after analysis.",
            "source": "`initial`, `user`, `suggestion` or `system`.",
            "hidden": "The searcher could not see it.",
            "iteration": "The iteration in which it was added.",
            "first_search": "The number of the first search that used it.",
            "last_search": "The number of the last search that used it.",
            "removed": "It was removed before the session ended.",
            "at_risk": "It was visible, and was removed or could have been. Retention rates are over these.",
        },
    ),
    "ratings": (
        tables.rating_rows,
        "The ratings that stand.",
        {"item": "What was rated.", "query_id": "The query rated; null for the session.", "value": "The rating."},
    ),
}


def create_records(file: ExportFile) -> None:
    meanings: dict[str, dict[str, None]] = {}
    for fields in rules().values():
        for name, rule in fields.items():
            meanings.setdefault(name, {})[" ".join(rule.description.split())] = None
    like = as_records(pl.DataFrame({"type": []}, {"type": pl.String}))
    columns = {name: " | ".join(filter(None, meanings[name])) or "The type of record." for name in like.columns}
    file.create("records", like, "The log, which `ostensive import` reads back. Times are in UTC.", columns)


def _rows(replay: Replay) -> dict[str, pl.DataFrame]:
    names = replay.names.select("stream", *_SESSION)
    return {
        table: build(replay).join(names, "stream", "left", maintain_order="left").select(*_SESSION, *columns)
        for table, (build, _, columns) in TABLES.items()
    }


def write_tables(pages: Iterable[pl.DataFrame], path: Path, scratch: Path) -> None:
    """Sessions are replayed from the exported records, in a store of their own, so that the tables agree with them."""
    store = Store.at(scratch)
    try:
        with closing(ExportFile(path)) as file, store.opened():
            create_records(file)

            def batches() -> Iterable[Table]:
                for page in pages:
                    file.add("records", page)
                    yield Table(page, "export")

            with listening(lambda _: None):
                append(store, batches())
            nothing = store.events.of_streams(np.empty(0, np.uint64), list({*COLUMNS, *tables.EXTRA_COLUMNS}))
            for table, like in _rows(replay_of(store, nothing)).items():
                file.create(table, like, TABLES[table][1], _SESSION | TABLES[table][2])
            streams = store.events.streams(None, 0, store.last_position)
            for found, _ in each_replay(store, streams, _rows, tables.EXTRA_COLUMNS):
                for table, rows in found.items():
                    file.add(table, rows)
    finally:
        store.release()
