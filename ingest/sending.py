"""Operations that send the log elsewhere: to the caller's files, a server or a topic."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ..engine import OstensiveError, Workspace
from ..engine.notes import progress
from ..engine.operations.base import AnyStudy, operation
from ..engine.operations.custody import Pseudonymise
from ..engine.results import Result

if TYPE_CHECKING:
    import polars as pl


class SendingOperations(Workspace):
    @operation(local=True)
    def export(
        self,
        *,
        to: Annotated[Path | str, "A .jsonl, .jsonl.gz, .parquet or .duckdb file, or - for standard output."],
        study: AnyStudy = None,
        pseudonymise: Pseudonymise = False,
        rejected: Annotated[bool, "Write the rejected records instead, as JSON Lines to mend and import."] = False,
    ) -> Result | None:
        """Write the log, or one study, to a file that `import` reads back. It is also the backup."""
        from .exporting import format_of, mendable, write_lines, write_records

        to = Path(to).expanduser()
        kind = format_of(to)
        if str(to) != "-" and self.directory in to.resolve().parents:
            raise OstensiveError(f"{to} is in the data directory, where `forget` could not erase from it.")
        if rejected:
            if kind != "jsonl" or pseudonymise:
                raise OstensiveError("Rejected records are written as they were sent: to .jsonl, with no pseudonyms.")
            rows = self.rejected(study=study)
            write_lines(to, lambda file: file.writelines(map(mendable, rows["record"], rows["study"])))
            counts = {"rejected_records": rows.height}
        else:
            plan = self.export_plan(study=study)
            write_records(self._pages(plan, study, pseudonymise, "Exporting"), to)
            counts = dict.fromkeys(("events", "documents", "tombstones"), 0)
            counts |= dict(plan.pages.select("part", "records").group_by("part").sum().iter_rows())
        return None if str(to) == "-" else Result(file=str(to), **counts)

    def _pages(self, plan: Result, study: str | None, pseudonymise: bool, what: str) -> Iterator["pl.DataFrame"]:
        same = {"file_id": plan.file_id, "study": study, "collections": plan.collections or None}
        with progress(what, int(plan.pages["records"].sum()), " records") as advance:
            for page in plan.pages.drop("records").iter_rows(named=True):
                yield (records := self.export_page(**same, **page, pseudonymise=pseudonymise))
                advance(records.height)
