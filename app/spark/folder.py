"""The layout of the folder that a Spark job writes: a subfolder of Parquet files for each table, and a manifest."""

import uuid
from pathlib import Path

import polars as pl

from ...engine.analytics.attributes import ATTRIBUTED
from ...engine.analytics.measures import COUNTED, MEASURED
from ...engine.analytics.searches import SEARCHED
from ...engine.analytics.suggestions import OFFERED
from ...engine.replay.tables import REPLAYED

WRITTEN = (REPLAYED, MEASURED, COUNTED, ATTRIBUTED, OFFERED, SEARCHED)
"""The families of tables that the statistics read."""


def signatures() -> dict[str, str]:
    return {family.name: family.signature for family in WRITTEN}


def part_path(folder: Path, table: str, partition: int) -> Path:
    return folder / table / f"part-{partition:05}.parquet"


def write_part(folder: Path, table: str, partition: int, rows: pl.DataFrame) -> None:
    """Spark may run a partition twice, even at the same time, so a whole file takes the place of the last."""
    path = part_path(folder, table, partition)
    path.parent.mkdir(exist_ok=True)
    rows.write_parquet(draft := path.with_name(f".{uuid.uuid4().hex}"))
    draft.replace(path)


def scan(folder: Path, table: str, partitions: list[int]) -> pl.LazyFrame:
    """Each file is named, so that a lost one is an error and not a smaller study."""
    parts = [pl.scan_parquet(part_path(folder, table, each), glob=False) for each in partitions]
    return pl.concat(parts, how="vertical_relaxed")
