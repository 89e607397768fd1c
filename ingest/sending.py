"""Operations that send the log elsewhere: to the caller's files, a server or a topic."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ..engine import OstensiveError, Workspace
from ..engine.notes import progress
from ..engine.operations.base import AnyStudy, Study, operation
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
            write_records(self._pages(plan, pseudonymise, "Exporting"), to)
            counts = dict.fromkeys(("events", "documents", "tombstones"), 0)
            counts |= dict(plan.pages.select("part", "records").group_by("part").sum().iter_rows())
        return None if str(to) == "-" else Result(file=str(to), **counts)

    @operation(local=True, writes=True)
    def play(
        self,
        *,
        url: Annotated[str | None, "The server to send to, such as http://127.0.0.1:8000."] = None,
        key: Annotated[str | None, "That server's admin key or a write key. By default OSTENSIVE_WRITE_KEY."] = None,
        kafka: Annotated[str | None, "Send to this Kafka broker, HOST:PORT, instead."] = None,
        topic: Annotated[str, "The Kafka topic."] = "ostensive",
        kafka_settings: Annotated[Path | None, "A TOML file of kafka-python settings, as for `serve`."] = None,
        study: Study = None,
        into: Annotated[str | None, "The study's name at the receiver. By default its own."] = None,
        speed: Annotated[float, "How many times faster than it happened; 0 for no waiting."] = 1.0,
        longest_pause: Annotated[float | None, "Wait at most so many seconds between two events."] = None,
        events_only: Annotated[bool, "Leave out documents and tombstones, which a write key may not send."] = False,
    ) -> Result:
        """Send a stored study to a server or a Kafka topic, at its original pace or faster."""
        from .client import Client
        from .playing import in_time_order, play, renamed

        if (url is None) == (kafka is None):
            raise OstensiveError("Give either --url or --kafka.")
        if not speed >= 0 or not (longest_pause or 0) >= 0:
            raise OstensiveError("--speed and --longest-pause should be 0 or more.")
        plan = self.export_plan(study=study, single=True)
        if events_only:
            plan["pages"] = plan.pages.filter(plan.pages["part"] == "events")
        pages = self._pages(plan, False, "Reading")
        if into and into != plan.study:
            pages = (renamed(page, plan.study, into) for page in pages)
        settings = None
        if kafka_settings:
            from .kafka.consumer import read_settings

            settings = read_settings(kafka_settings)
        try:
            client = Client(url, key, kafka=kafka, topic=topic, kafka_settings=settings, block=True)
        except ValueError as error:
            raise OstensiveError(str(error).replace("key=...", "--key")) from None
        try:
            pause = float("inf") if longest_pause is None else longest_pause
            play(client, in_time_order(pages), int(plan.pages["records"].sum()), speed, pause)
        finally:
            client.close(0)
        return Result(accepted=client.counts.accepted, duplicates=client.counts.duplicates)

    def _pages(self, plan: Result, pseudonymise: bool, what: str) -> Iterator["pl.DataFrame"]:
        same = {"file_id": plan.file_id, "study": plan.study, "collections": plan.collections or None}
        with progress(what, int(plan.pages["records"].sum()), " records") as advance:
            for page in plan.pages.drop("records").iter_rows(named=True):
                yield (records := self.export_page(**same, **page, pseudonymise=pseudonymise))
                advance(records.height)
