"""Sending stored events again, at the pace at which they happened."""

import json
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import polars as pl

from ..engine import OstensiveError
from ..engine.custody.exporting import as_records
from ..engine.custody.sql_tables import create_records
from ..engine.notes import progress
from ..engine.store.export_file import ExportFile, exported_records
from .client import Client
from .exporting import json_lines

PATIENCE = 30.0
"""Seconds for which the receiver may acknowledge nothing."""
_AT_ONCE = 10_000
_IS_EVENT = pl.col("session_id").is_not_null() | ~pl.col("type").is_in(["document", "tombstone"])


def in_time_order(pages: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Sorted on disk, as a study may be larger than memory. The store is not needed once the first page comes out."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "play.duckdb"
        with closing(ExportFile(path)) as file:
            create_records(file)
            for page in pages:
                file.add("records", page)
            file.arrange_for_playing()
        yield from exported_records(path, _AT_ONCE)


def renamed(records: pl.DataFrame, study: str, into: str) -> pl.DataFrame:
    """The collection named after the study follows it. Tombstones cannot, as their hashes include its name."""
    records = as_records(records).filter(pl.col("type") != "tombstone")
    return records.with_columns(pl.col("collection").replace(study, into), study=pl.lit(into))


def play(client: Client, pages: Iterable[pl.DataFrame], total: int, speed: float, longest_pause: float) -> None:
    """Each event is due at a time counted from the start, so that delays in sending do not add up."""
    due, previous = 0.0, None
    with progress("Playing", total, " records") as advance:
        for number, page in enumerate(pages):
            # The receiver gives its own arrival and writer.
            lines = json_lines(page.drop("log_arrival", "log_writer")).to_list()
            moments = page.select(pl.when(_IS_EVENT).then("timestamp"))
            for row, (line, moment) in enumerate(zip(lines, moments.to_series().dt.epoch("us"), strict=True)):
                if moment is not None:
                    if previous is None:
                        _wait_for_receiver(client)
                        due = time.monotonic()
                    elif speed:
                        due += min((moment - previous) / 1e6 / speed, longest_pause)
                    previous = moment
                    if due - time.monotonic() > 1:
                        _wait_for_receiver(client)
                    if (early := due - time.monotonic()) > 0:
                        time.sleep(early)
                client.send(json.loads(line))
                advance(1)
                # A wrong address or key shows with the first record, and not after thousands.
                if not number and not row:
                    _wait_for_receiver(client)
            _wait_for_receiver(client)


def _wait_for_receiver(client: Client) -> None:
    counts, settled, since = client.counts, -1, 0.0
    while not client.flush(0.5):
        if settled != (settled := counts.accepted + counts.duplicates):
            since = time.monotonic()
        if time.monotonic() - since > PATIENCE or (client.problem and not settled):
            raise OstensiveError(f"Playing stopped: {client.problem or 'the receiver does not answer'}.")
    if counts.dropped:
        raise OstensiveError(f"Playing stopped: {client.problem or 'records could not be sent'}.")
    if counts.rejected:
        raise OstensiveError(
            f"Playing stopped, because the server rejected {counts.rejected:,} record(s); its `ostensive rejected` "
            "says why. With a write key, give --events-only and name the key's study with --into."
        )
