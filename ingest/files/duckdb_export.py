"""The DuckDB file that `export` writes."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ...engine.errors import OstensiveError
from ...engine.intake.batch import Batch, Table
from . import Format
from .reading.sources import Source


def recognises(source: Source) -> bool:
    return source.first_bytes[8:12] == b"DUCK" and b"\0" in source.first_bytes[12:20]


def read(source: Source) -> Iterator[Batch]:
    from ...engine.store.export_file import exported_records

    with tempfile.TemporaryDirectory() as scratch:
        path = source.path
        if path is None:
            with (path := Path(scratch) / "export.duckdb").open("wb") as copy:
                shutil.copyfileobj(source.rewound(), copy)
        line = 1
        try:
            for records in exported_records(path):
                yield Table(records, source.name, range(line, line + records.height))
                line += records.height
        except OstensiveError as error:
            raise source.error(str(error)) from None


FORMAT = Format("duckdb", recognises, read, foreign=False)
