"""What an executor does with one partition: append it to a scratch store, and ask the engine."""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ...engine import OstensiveError, Workspace
from ...engine.feedback import load_plugin
from ...engine.feedback.ranking import Question
from ...engine.feedback.requests import terms_of_study
from ...engine.intake.batch import Table
from ...engine.notes import listening
from ...engine.replay.family import Tables
from ...engine.replay.loading import each_replay
from ...engine.replay.replay import Replay
from ...engine.store import Store, ordinals
from ...engine.whatif.overlaps import session_overlaps
from .folder import WRITTEN, write_part


@dataclass(frozen=True)
class Task:
    starting_store: Path
    folder: Path
    question: tuple[str, str, int, bool]
    """The arguments of `Question.parse`."""
    plugins: tuple[Path, ...]
    zero_based: frozenset[tuple[str, str]] = frozenset()
    """Each study and application that logs a position 0 in any partition."""

    def parsed_question(self) -> Question:
        for plugin in self.plugins:
            load_plugin(plugin)
        return Question.parse(*self.question)

    def run(self, partition: int, records: Iterable[pl.DataFrame]) -> dict[str, Any]:
        """Write the partition's files and say what it held. Its records come in order of arrival."""
        if not self.starting_store.is_dir():
            raise OstensiveError(f"An executor cannot see {self.folder.parent.parent}. All machines must share it.")
        with tempfile.TemporaryDirectory(prefix="ostensive-") as scratch, listening(lambda _: None):
            directory = shutil.copytree(self.starting_store, Path(scratch) / "store")
            with Workspace(directory) as workspace, workspace._store.opened() as store:
                summary = workspace.append(Table(frame, "exports") for frame in records)
                # A session may name an erased user only after its first events were stored.
                erased = workspace.forget(marked=True)
                own_zero_based = ordinals.zero_based(store)
                store.kept("zero-based applications", ordinals._Seen).applications = tuple(sorted(self.zero_based))
                sessions, unknown_text = self._write(store, partition)
                return {
                    "partition": partition,
                    "studies": sorted(store.events.studies),
                    "zero_based": own_zero_based,
                    "reasons": [f"{each.field}: {each.reason}" for each in summary.rejections[:1]],
                    "sessions": sessions,
                    "records": summary.accepted - erased.events - erased.snippets,
                    "left_out": summary.duplicates + erased.events + erased.snippets,
                    "rejected": summary.rejected,
                    "unknown_text": unknown_text,
                }

    def _write(self, store: Store, partition: int) -> tuple[int, int]:
        """Returns the numbers of sessions, and of ranked sessions with a relevant document whose text is unknown."""
        if not (studies := sorted(store.events.studies)):
            return 0, 0
        question, streams = self.parsed_question(), store.events.streams(None, 0, store.last_position)
        columns = [name for family in WRITTEN for name in family.columns]
        chunks = [rows for rows, _ in each_replay(store, streams, _kept_rows, columns)]
        tables = {name: pl.concat([each[name] for each in chunks], how="vertical_relaxed") for name in chunks[0]}
        tables["overlaps"] = pl.concat(session_overlaps(store, study, "f4", "f4po") for study in studies)
        for name, rows in tables.items():
            write_part(self.folder, name, partition, rows)
        # A basis would name revisions of this scratch store, which nobody can ask again.
        rankings = [
            terms.select(pl.lit(study).alias("study"), pl.exclude("basis"))
            for study in studies
            if (terms := terms_of_study(store, study, question, None)).height
        ]
        if not rankings:
            return tables["sessions"].height, 0
        write_part(self.folder, "terms", partition, terms := pl.concat(rankings))
        return tables["sessions"].height, terms.filter(pl.col("unknown_text") > 0, rank=1).height


def _kept_rows(replay: Replay) -> Tables:
    return {name: rows for family in WRITTEN for name, rows in family.rows(replay).items()}
