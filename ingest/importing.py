"""Operations that read the caller's log files."""

from pathlib import Path
from typing import Annotated

from ..engine import Workspace
from ..engine.operations.base import operation
from ..engine.operations.log import Timezone
from ..engine.results import Summary


class FileOperations(Workspace):
    @operation(command="import", local=True, writes=True)
    def import_files(
        self,
        files: Annotated[list[Path] | Path | str, "Files, folders, globs or zip archives; - is standard input."],
        *,
        study: Annotated[str | None, "The study. A foreign log's is named after its file or folder by default."] = None,
        format: Annotated[str | None, "How to read the files, where that is not recognised."] = None,
        timezone: Timezone = None,
    ) -> Summary:
        """Add the records in log files. Importing a file again adds nothing."""
        from .files import formats
        from .files.reading.opening import listed, open_sources
        from .files.reading.sources import UnknownLayout

        summary = Summary()
        for source in open_sources(files):
            found = formats()[format] if format else next((f for f in formats().values() if f.recognises(source)), None)
            if found is None:
                raise UnknownLayout(f"{source.name}: is not in a known format.")
            named = study or (Path(listed(files)[0]).stem if found.foreign else None)
            summary.include(self.append(found.read(source), study=named, timezone=timezone))
        return summary
