import streamlit as st

from .. import address
from ..display import notices, put, show
from ..exhibits import paper
from ..latex import to_latex
from ..page import page
from ..selection import Selection


@page("Report", "description", 80)
def report(view: Selection) -> None:
    """Leave with one file that has the charts, tests and method, and every table as LaTeX and CSV."""

    if not view.workspace.find_sessions(limit=1, **view.scope).total:
        notices(["No session matches the filters, so there is nothing to report."], "empty")
        return

    def written() -> str:
        from ..report import report_of

        return report_of(view, [])

    icon = ":material/download:"
    st.download_button("Download the report", written, "report.html", on_click="ignore", type="primary", icon=icon)
    put("heading", "Tables for a paper", paper.SOURCE)
    number = address.tab([f"Table {number}" for number in paper.NUMBERS])
    for exhibit in paper.table(view, int(number.removeprefix("Table "))):
        show(exhibit)
        if exhibit.table.height:
            put("source", "LaTeX", to_latex(exhibit, view.facets.simulated))
