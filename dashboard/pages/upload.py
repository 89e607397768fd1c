from io import BytesIO
from typing import Any

import streamlit as st

from ...engine import OstensiveError, Workspace
from ...engine.results import Summary
from ...ingest.files.reading.sources import UnknownLayout
from ...ingest.importing import FileOperations
from .. import address
from ..columns import figures
from ..display import notices, put, show
from ..exhibit import Exhibit
from ..page import page

UNSURE = "Ask if unclear"
FORMATS = "JSON Lines, JSON, CSV, Excel, Parquet, session XML or UBI, zipped or not. Use `ostensive import` for more."


@page("Upload a log", "upload_file", 110, about="store", follows=False)
def upload(workspace: Workspace) -> None:
    """Add log files to the store. Adding the same file again changes nothing."""
    files = st.file_uploader("Log files", accept_multiple_files=True, help=FORMATS)
    with st.container(horizontal=True):
        typed = {
            "study": st.text_input("Study", placeholder="From the file", help="For records that name no study."),
            "timezone": st.text_input("Time zone", placeholder="UTC", help="For times with none, such as Asia/Tokyo."),
            "encoding": st.text_input("Encoding", placeholder="UTF-8", help="Such as windows-1252."),
            "dates": st.selectbox("Dates such as 03/04", [UNSURE, "day-first", "month-first"]),
            "decimal": st.selectbox("Decimal mark", [UNSURE, "point", "comma"]),
        }
    options = {name: value.strip() for name, value in typed.items() if value.strip() not in ("", UNSURE)}
    layout = st.expander("Mapping, for a log with its own layout", expanded=True)
    with st.container(horizontal=True):
        importing = st.button("Import", type="primary", disabled=not files)
        checking = st.button("Check without storing", disabled=not files)
    if importing or checking:
        _read(workspace, list(files), options | {"dry_run": checking})
    # Drawn last, so that a draft made just now is in it.
    hint = "Leave this empty at first. If the layout is not recognised, a draft appears here."
    layout.text_area("Mapping", key="mapping", height="content", placeholder=hint, label_visibility="collapsed")


def _read(workspace: Workspace, files: list[Any], options: dict[str, Any]) -> None:
    written = st.session_state.get("mapping", "").strip()
    for file in files:
        file.seek(0)
    try:
        mapping = BytesIO(written.encode()) if written else None
        summary = FileOperations(workspace.directory).import_files(files, mapping=mapping, **options)
    except OstensiveError as error:
        draft = error.draft if isinstance(error, UnknownLayout) else None
        if draft and not written:
            st.session_state["mapping"] = draft
            notices(["This layout is not one that Ostensive knows. Correct the draft mapping above, then check again."])
        else:
            notices([str(error)], "error")
    else:
        _outcome(workspace, summary, stored=not options["dry_run"])


def _outcome(workspace: Workspace, summary: Summary, stored: bool) -> None:
    put("figures", figures(summary, ("accepted", "duplicates", "rejected")))
    notices((f"Rejected {rejection}" for rejection in summary.rejections), "warning")
    if stored:
        links = [(f"Open {name}", address.opening(name)) for name in workspace.studies()["study"].head(20)]
        rejected = ("See all rejected records", address.link("arriving", tab="Rejected records"))
        put("links", links + [rejected] * bool(summary.rejected))
    else:
        notices(["This was a check: nothing was stored."])
        show(Exhibit("Records of each type", summary.types))
        show(Exhibit("The first records, as they were read", summary.sample))
