"""Adding records to the log, and seeing which were turned away."""

from typing import TYPE_CHECKING, Annotated, Any

from ..results import Summary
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
        from ..intake.append import append
        from ..intake.sources import batches_of, zone_named

        return append(self._store, batches_of(records), study, zone=zone_named(timezone))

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
