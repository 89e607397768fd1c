"""Listing sessions and replaying one."""

from typing import TYPE_CHECKING

from ..notes import note
from ..results import Result
from .base import AnyStudy, At, Operations, SessionId, Study, operation

if TYPE_CHECKING:
    import polars as pl


class SessionOperations(Operations):
    @operation()
    def studies(self) -> "pl.DataFrame":
        """List the studies, with their size and whether they are simulated."""
        from ..analytics.overview import studies

        return studies(self._store)

    @operation()
    def sessions(self, *, study: AnyStudy = None) -> "pl.DataFrame":
        """List the sessions, with their user, condition, task and counts."""
        import polars as pl

        from ..replay.finding import check_study
        from ..replay.kept import kept_tables
        from ..tables import in_utc

        check_study(self._store, study)
        with kept_tables(self._store) as kept:
            rows = kept.read("sessions", study=study).sort("study", "started", "session_id")
        if (disagreeing := rows.filter("disagreement")["session_id"]).len():
            note(
                f"Events disagree about the user, condition or task in {len(disagreeing):,} session(s), and the first "
                f"value given is used: {', '.join(disagreeing.head(5))}."
            )
        shown = "study session_id user_id condition task events queries searches clicks judgements iterations"
        started = pl.when(pl.col("clock") == "real").then("started")
        return in_utc(rows.select(*shown.split(), started, "simulated"))

    @operation()
    def replay(self, session: SessionId, *, at: At = None, study: Study = None) -> Result:
        """Show a session's iteration, query terms and judgements at any moment."""
        from ..replay.finding import as_of, event_count, find_session
        from ..replay.tables import episode_rows, judgement_rows

        whole = find_session(self._store, session, study)
        replay = as_of(whole, at)
        episodes = episode_rows(replay).select("term", "source", "hidden", "iteration", "removed")
        return Result(
            study=whole.names["study"][0],
            session_id=whole.names["session_id"][0],
            at=event_count(replay),
            events=event_count(whole),
            iteration=int(replay.at_end(replay.query_terms.iterations, 1)[0]),
            query_terms=episodes.filter(~episodes["removed"])["term"].to_list(),
            judgements=judgement_rows(replay).drop("stream", "study"),
            episodes=episodes,
        )

    @operation()
    def events(self, session: SessionId, *, study: Study = None) -> "pl.DataFrame":
        """List a session's events in order. Event `n` is the last that `--at n` includes."""
        import numpy as np

        from ...schemas.columns import columns
        from ..replay.codes import SNIPPET
        from ..replay.finding import find_session
        from ..tables import in_utc

        fields = [name for name in columns() if name not in ("if_absent", "language", "study", "session_id")]
        replay = find_session(self._store, session, study, fields)
        kept = np.flatnonzero(replay.kinds != SNIPPET)
        rows = replay.events.frame(kept).with_columns(
            iteration=replay.query_terms.iterations[kept], is_search=np.isin(kept, replay.searches.rows)
        )
        leading = ["timestamp", "type", "iteration", "is_search"]
        hidden = (*leading, "log_arrival", "log_writer")
        used = [name for name in fields if name not in hidden and rows[name].null_count() < rows.height]
        return in_utc(rows.select(*leading, *used).with_row_index("n", 1))
