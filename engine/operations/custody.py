"""Exporting the log and erasing from it."""

from contextlib import ExitStack
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from ..results import Result
from .base import AnyStudy, Operations, operation

if TYPE_CHECKING:
    import polars as pl

Pseudonymise = Annotated[bool, "Replace user ids, and the client, session, query and event ids that could reveal them."]


class CustodyOperations(Operations):
    @operation(command=False)
    def export_plan(
        self, *, study: AnyStudy = None, single: Annotated[bool, "With no study named, take the only one."] = False
    ) -> Result:
        """List the pages that make up the log as it is now. `export` fetches each with `export_page`."""
        from ..custody.exporting import plan
        from ..replay.finding import one_study

        return plan(self._store, one_study(self._store, study) if single else study)

    @operation(command=False)
    def export_page(
        self,
        *,
        file_id: Annotated[str, "From the plan."],
        part: Annotated[str, "From the plan's pages."],
        first: Annotated[int, "From the plan's pages."],
        last: Annotated[int, "From the plan's pages."],
        study: AnyStudy = None,
        collections: Annotated[list[str] | None, "From the plan."] = None,
        pseudonymise: Pseudonymise = False,
    ) -> "pl.DataFrame":
        """One page of an export, as records that can be appended to another store."""
        from ..custody.exporting import page, pseudonymised
        from ..tables import in_utc

        records = page(self._store, file_id, part, (first, last), study, collections or [])
        return in_utc(pseudonymised(self._store, records) if pseudonymise else records)

    @operation(command=False, writes=True)
    def forget(
        self,
        *,
        user: Annotated[str | None, "Erase every session in which any record names this user."] = None,
        client: Annotated[str | None, "Erase every session in which any record names this client."] = None,
        session: Annotated[str | None, "Erase this session."] = None,
        before: Annotated[str | None, "Erase events before this date or time, in UTC unless it names a zone."] = None,
        marked: Annotated[bool, "Erase what tombstones that came from another store cover."] = False,
        rejected: Annotated[bool, "Erase the rejected records."] = False,
        study: Annotated[str | None, "Only in this study. Given alone, it erases the whole study."] = None,
        dry_run: Annotated[bool, "Only say what would go."] = False,
    ) -> Result:
        """Erase a user, a session, a study or everything before a date from every file of the data directory."""
        from ..custody import erasure

        given = {"user": user, "client": client, "session": session, "before": before, "study": study}
        # An unset shell variable must not turn `--user "$ID" --study S` into the whole study.
        if blank := [name for name, value in given.items() if value is not None and not str(value).strip()]:
            raise OstensiveError(f"--{blank[0]} is empty, so nothing was erased.")
        ids = {f"{name}_id": str(given[name]) for name in ("user", "client", "session") if given[name] is not None}
        asked = len(ids) + (before is not None) + marked + rejected
        if asked > 1 or (not asked and study is None):
            raise OstensiveError("Give one of --user, --client, --session, --before, --marked, --rejected or --study.")
        if marked and study:
            raise OstensiveError("--marked applies to every study, so leave --study out.")
        store = self._store
        with ExitStack() as stack:
            if not dry_run:
                stack.enter_context(store.alone())
                stack.enter_context(store.writing)
            if ids:
                planned = erasure.of_identifier(store, *ids.popitem(), study)
            elif before is not None:
                planned = erasure.of_time(store, _moment(before), study)
            elif marked:
                planned = erasure.of_marked(store)
            elif rejected:
                planned = erasure.of_rejected(store, study)
            else:
                planned = erasure.of_study(store, str(study))
            return erasure.carry_out(store, planned, dry_run)


def _moment(before: object) -> datetime:
    from ...schemas.times import parse_time

    try:
        if str(before).isdigit() and len(str(before)) < 9:
            raise ValueError("should be a date such as 2026-03-01")
        return parse_time(before).replace(tzinfo=None)
    except ValueError as error:
        raise OstensiveError(f"--before {before!r} {error}.") from None
