"""Operations that read the caller's log files."""

from pathlib import Path
from typing import Annotated, Any, Literal

from ..engine import Workspace
from ..engine.operations.base import operation
from ..engine.operations.log import Timezone
from ..engine.results import Summary

Files = Annotated[list[Path] | Any, "Files, folders, globs or zip archives; - is standard input."]
FormatName = Annotated[str | None, "The format, such as csv, jsonl, session-xml, ubi or logui. By default recognised."]
Encoding = Annotated[str | None, "The encoding of text that is neither UTF-8 nor marked, such as windows-1252."]
Sheet = Annotated[str | None, "The sheet of a workbook. By default the one whose header fits best."]


class FileOperations(Workspace):
    @operation(command="import", local=True, writes=True)
    def import_files(
        self,
        files: Files,
        *,
        study: Annotated[str | None, "The study. A foreign log's is named after its file or folder by default."] = None,
        format: FormatName = None,
        mapping: Annotated[Path | Any, "A TOML file that says how the rows of another layout become records."] = None,
        dry_run: Annotated[bool, "Show how the files would be read and what would be rejected. Store nothing."] = False,
        timezone: Timezone = None,
        dates: Annotated[Literal["day-first", "month-first"] | None, "How to read a date such as 01/02/2026."] = None,
        decimal: Annotated[Literal["comma", "point"] | None, "The decimal mark in a number such as 1,250."] = None,
        encoding: Encoding = None,
        sheet: Sheet = None,
    ) -> Summary:
        """Add the records in log files. Importing a file again adds nothing."""
        from .file_import import FileImport

        given = {"dates": dates, "decimal": decimal, "encoding": encoding, "sheet": sheet}
        job = FileImport(files, study, format, mapping, timezone, given, avoid=self.directory)
        if dry_run:
            from .dry_run import rehearse

            return rehearse(job)
        return job.run(lambda _source, _format, batches, study: self.append(batches, study=study, timezone=timezone))

    @operation(local=True)
    def draft_mapping(
        self, files: Files, *, format: FormatName = None, encoding: Encoding = None, sheet: Sheet = None
    ) -> str:
        """Print a first mapping for logs in an unknown layout, guessed from their columns, for you to correct."""
        from .file_import import kind_named
        from .files.mapping.drafting import draft
        from .files.reading.opening import open_sources
        from .files.reading.sources import Settings

        return draft(open_sources(files, Settings(kind=kind_named(format), encoding=encoding, sheet=sheet)))
