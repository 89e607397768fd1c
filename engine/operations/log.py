"""Adding records to the log, and seeing which were turned away."""

from typing import TYPE_CHECKING, Annotated, Any

from ..results import Result, Summary
from .base import AnyStudy, Operations, operation

if TYPE_CHECKING:
    import polars as pl

Timezone = Annotated[str | None, "The zone of times that name none, such as Europe/Helsinki. By default UTC."]


class LogOperations(Operations):
    @operation(command=False, writes=True)
    def append(
        self,
        records: Annotated[Any, "A record, an iterable of records, a Polars frame, or an iterable of batches."],
        *,
        study: Annotated[str | None, "The study of records that name none. By default `default`."] = None,
        timezone: Timezone = None,
    ) -> Summary:
        """Validate records, leave out duplicates and store the rest. One call is one file or request."""
        from ..intake.activity import activity_of
        from ..intake.append import append
        from ..intake.sources import batches_of, zone_named

        summary = append(self._store, batches_of(records), study, zone=zone_named(timezone))
        activity_of(self._store).count(summary.accepted, summary.duplicates, summary.rejected)
        return summary

    @operation()
    def rejected(
        self,
        *,
        study: AnyStudy = None,
        limit: Annotated[int | None, "Only the latest so many."] = None,
    ) -> "pl.DataFrame":
        """List the records that were rejected, with their origin and the reason."""
        from ..tables import in_utc

        return in_utc(self._store.rejected.latest(study, None if limit is None else max(limit, 0)))

    @operation(command=False)
    def arriving(self, *, study: AnyStudy = None, limit: Annotated[int, "How many events."] = 50) -> Result:
        """Show the events stored last, the server's intake for each recent second, and the state of its consumers."""
        from ..intake.activity import activity_of
        from ..replay.finding import check_study
        from ..store.writers import latest_events
        from ..tables import in_utc

        check_study(self._store, study)
        activity = activity_of(self._store)
        return Result(
            events=in_utc(latest_events(self._store, study, min(max(limit, 0), 10_000))),
            rate=in_utc(activity.rate()),
            totals=dict(activity.totals),
            sources={name: state() for name, state in activity.sources.items()},
            position=self.position(),
        )

    @operation(command=False)
    def position(self) -> str:
        """Give a token that changes whenever a record is stored or erased, or this server rejects one."""
        from ..intake.activity import activity_of

        store = self._store
        return f"{store.file_id[:8]}-{store.last_position}-{activity_of(store).totals['rejected']}"
