"""Reading files as `import` does, without the cost of a store."""

from dataclasses import dataclass, field
from pathlib import Path

from ostensive.engine.intake.sources import zone_named
from ostensive.engine.intake.validate import validate
from ostensive.engine.notes import listening
from ostensive.engine.results import Summary
from ostensive.ingest.file_import import FileImport


@dataclass
class Outcome:
    records: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    rejected: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    left_out: int = 0

    def values(self, *names):
        rows = [tuple(record.get(name) for name in names) for record in self.records]
        return [row[0] for row in rows] if len(names) == 1 else rows


def read(files, mapping=None, format=None, timezone=None, **settings):
    outcome = Outcome()

    def append(source, format, batches, study):
        for batch in batches:
            validated = validate(batch, zone_named(timezone))
            outcome.rejected += [(each.line, each.field, each.reason) for each in validated.rejections]
            for row in validated.frame.iter_rows(named=True):
                outcome.lines.append(row.pop("line"))
                outcome.records.append({name: value for name, value in row.items() if value is not None})
        return Summary()

    with listening(outcome.notes.append):
        summary = FileImport(files, None, format, mapping, timezone, settings, Path("/nowhere")).run(append)
    outcome.left_out = summary.get("left_out", 0)
    return outcome


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
