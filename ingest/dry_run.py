"""`import --dry-run`: the real import, into a store that is then thrown away."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from ..engine import Workspace
from ..engine.intake.batch import Batch
from ..engine.intake.sources import zone_named
from ..engine.intake.validate import validate
from ..engine.notes import note
from ..engine.results import Summary
from ..engine.tables import to_json
from .file_import import FileImport
from .files import Format
from .files.reading.sources import Source

EXAMPLES = 2
"""Shown for each type of record."""
_APART = ("type", "line", "session_id", "timestamp")


def rehearse(job: FileImport) -> Summary:
    """The summary, with how each file is read, how many records there are of each type, and examples of them."""
    zone = zone_named(job.timezone)
    files: list[dict[str, Any]] = []
    types: Counter[str] = Counter()
    examples: dict[str, list[dict[str, Any]]] = {}

    def watched(batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            frame = validate(batch, zone).frame
            types.update(dict(frame["type"].value_counts().iter_rows()))
            for record in frame.filter(pl.int_range(pl.len()).over("type") < EXAMPLES).iter_rows(named=True):
                examples[record["type"]] = [*examples.get(record["type"], []), _example(record)][:EXAMPLES]
            yield batch

    with tempfile.TemporaryDirectory() as directory, Workspace(directory) as scratch:

        def append(source: Source, format: Format, batches: Iterable[Batch], study: str | None) -> Summary:
            counts = scratch.append(watched(batches), study=study, timezone=job.timezone)
            about = {"file": source.name, "kind": source.kind, "read_as": format.name, "study": study}
            files.append(about | counts | {"left_out": source.left_out.total()})
            return counts

        summary = job.run(append)
        summary["sessions"] = scratch.sessions().height
    summary["dry_run"] = True
    summary["files"] = pl.DataFrame(files, infer_schema_length=None)
    summary["types"] = pl.DataFrame(types.most_common(), {"type": pl.String, "records": pl.Int64}, orient="row")
    summary["sample"] = pl.DataFrame([each for some in examples.values() for each in some], infer_schema_length=None)
    note("Nothing was stored. The counts are those of an import into an empty store.")
    return summary


def _example(record: dict[str, Any]) -> dict[str, Any]:
    shared = ("user_id", "condition", "task", "study")
    names = sorted((name for name in record if name not in _APART), key=lambda name: name in shared)
    fields = [f"{name}={to_json(record[name])}" for name in names if record[name] is not None and name != "log_clock"]
    time = record.get("timestamp")
    if time is not None:
        clock = {None: f"{time.isoformat()}Z", "relative": f"+{time.time()}", "none": "(row order)"}
        time = clock[record.get("log_clock")]
    return {name: record.get(name) for name in _APART} | {"timestamp": time, "fields": " ".join(fields)}
