"""The driver's part: from exports to a folder of results."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

from ...engine import OstensiveError
from ...engine.custody.exporting import record_schema
from ...engine.notes import note
from ...engine.results import Result
from . import MANIFEST
from .exports import count_records, make_starting_store
from .folder import signatures
from .partition import Task
from .placement import partitioned

PARTITION_RECORDS = 2_000_000

Named = str | PathLike[str]


def analyse(
    spark: SparkSession,
    exports: Sequence[Named],
    to: Named,
    *,
    ranker: str = "f4po",
    evidence: str = "auto",
    top: int = 20,
    new: bool = False,
    plugins: Sequence[Named] = (),
    partitions: int | None = None,
) -> Result:
    """Replay, measure and rank every session of the exports, and write the rows to the new folder `to`.

    Every machine must see the exports, the plugins and the parent of `to` at the same paths.
    """
    paths, folder = list(dict.fromkeys(map(_absolute, exports))), _absolute(to)
    if not paths:
        raise OstensiveError("Name at least one export.")
    if folder.exists() or not folder.parent.is_dir():
        raise OstensiveError(f"{to} should be a new folder inside one that exists.")
    if partitions is not None and partitions < 1:
        raise OstensiveError(f"--partitions should be at least 1, not {partitions}.")
    records = sum(map(count_records, paths))
    partitions = partitions or max(-(-records // PARTITION_RECORDS), spark.sparkContext.defaultParallelism)
    with tempfile.TemporaryDirectory(prefix="ostensive-spark-", dir=folder.parent) as name:
        scratch = Path(name)
        task = Task(scratch / "store", scratch / "results", (ranker, evidence, top, new), (*map(_absolute, plugins),))
        if task.parsed_question().reads_log:
            raise OstensiveError(
                "blend reads other sessions, which are in other partitions, so it cannot run on Spark. "
                "Choose another ranker, or import the exports into one store."
            )
        make_starting_store(paths, task.starting_store)
        task.folder.mkdir(mode=0o700)
        reports = _with_positions_agreed(_events(spark, paths, scratch), partitions, task)
        manifest = {
            "signatures": signatures(),
            "studies": sorted({study for report in reports for study in report["studies"]}),
            "partitions": sorted(report["partition"] for report in reports if report["studies"]),
            "terms": {"ranker": ranker, "evidence": evidence, "top": top, "new": new},
        }
        if not manifest["studies"]:
            raise OstensiveError("The exports hold no events, or only erased ones.")
        (task.folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
        task.folder.rename(folder)
    return _summed(reports)


def _absolute(path: Named) -> Path:
    return Path(path).expanduser().resolve()


def _events(spark: SparkSession, exports: list[Path], scratch: Path) -> DataFrame:
    # Spark passes over files whose names start with _ or a dot, and takes every path for a pattern.
    (links := scratch / "exports").mkdir()
    for number, export in enumerate(exports):
        (links / f"{number}.parquet").symlink_to(export)
    records = spark.read.parquet("file:" + re.sub(r"[][{}*?\\]", r"\\\g<0>", str(links))).select(*record_schema())
    shared = f.col("type").isin("document", "collection", "tombstone") & f.col("session_id").isNull()
    return records.where(~shared)


def _with_positions_agreed(events: DataFrame, partitions: int, task: Task) -> list[dict[str, Any]]:
    """One position 0 changes the ranks of all of an application's clicks, unless that event proves to be erased."""
    zeros = events.where("ordinal = 0").select("study", f.coalesce("application", f.lit(""))).distinct().collect()
    task, placed = replace(task, zero_based=frozenset(map(tuple, zeros))), partitioned(events, partitions)
    reports = _reports(placed, task)
    standing = frozenset(tuple(each) for report in reports for each in report["zero_based"])
    return reports if standing == task.zero_based else _reports(placed, replace(task, zero_based=standing))


def _reports(placed: DataFrame, task: Task) -> list[dict[str, Any]]:
    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context
        in_utc = pl.col("timestamp").dt.convert_time_zone("UTC")
        try:
            report = task.run(context.partitionId(), (pl.DataFrame(each).with_columns(in_utc) for each in batches))
        except OstensiveError as error:
            # Raised here, it would be tried four times and reach the user inside a Java stack trace.
            report = {"error": str(error)}
        yield pa.record_batch({"report": [json.dumps(report)]})

    reports = [json.loads(text) for (text,) in placed.mapInArrow(run, "report string").collect()]
    if failed := [report["error"] for report in reports if "error" in report]:
        raise OstensiveError(failed[0])
    return reports


def _summed(reports: list[dict[str, Any]]) -> Result:
    if unknown := sum(report["unknown_text"] for report in reports):
        note(f"{unknown:,} ranking(s) left out a relevant document, because its collection has no text for it.")
    if reasons := [reason for report in reports for reason in report["reasons"]]:
        note(f"Some records were rejected, such as for {reasons[0]}.")
    counts = ("sessions", "records", "left_out", "rejected")
    return Result({name: sum(report[name] for report in reports) for name in counts})
