from typing import cast

from ...engine import Workspace
from ...ingest.studies.operations import StudyOperations
from .. import address
from ..columns import Column
from ..display import notices, show
from ..exhibit import Exhibit
from ..page import page

_COLUMNS = {
    "user_id": Column("Participant"),
    "done": Column("Tasks done", "Searched and answered. Practice does not count."),
    "tasks": Column("Of"),
    "task": Column("Latest task"),
    "session_id": Column("Latest session", "Opens its replay, with its term ranking."),
    "last_event": Column("Last event", "In UTC."),
    "link": Column("Personal link", "Whoever opens it acts as this participant.", lambda _: "Search page"),
}


@page("Participants", "groups", 90, about="store")
def participants(workspace: Workspace) -> None:
    """How far each participant has got, in the studies that run on the search page."""
    rows = cast(StudyOperations, workspace).participants()
    if rows.is_empty():
        notices(["No study has participants yet. Open one with `ostensive study open FILE`."], "empty")
    # Studies under way come first.
    for own in sorted(rows.partition_by("study"), key=lambda own: own["last_event"].is_null().all()):
        finished, waiting = (own.filter(status=status).height for status in ("finished", "not started"))
        show(
            Exhibit(
                own["study"][0],
                own,
                f"{finished} finished, {own.height - finished - waiting} under way, {waiting} not started.",
                shown=own.columns[1:],
                columns=_COLUMNS,
                links={"session_id": address.to_session, "link": lambda row: f".{row['link']}"},
                bar="done",
                most=own.height,
                # A download gets passed around, so it leaves out the links.
                whole=lambda own=own: own.drop("link"),
            )
        )
