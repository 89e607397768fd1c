"""Putting things on a Streamlit page. Every function here is safe to call with logged text."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

from .charts import Chart
from .exhibit import Exhibit
from .markup import part


def put(name: str, *values: Any, **named: Any) -> None:
    """Show one of the macros in `templates/parts.html`."""
    st.html(str(part(name, *values, **named)))


def notices(messages: Iterable[str], kind: str = "note") -> None:
    for message in dict.fromkeys(messages):
        put("notice", message, kind)


def draw(chart: Chart, description: str) -> None:
    st.vega_lite_chart(chart.data, chart.spec, width="stretch", alt=description)


def show(exhibit: Exhibit) -> None:
    heading = part("heading", exhibit.title, exhibit.about)
    if exhibit.table.is_empty():
        st.html(str(heading + part("notice", exhibit.empty, "empty")))
        return
    with st.container(gap="xsmall"):
        if exhibit.chart is not None and exhibit.chart.data.height:
            st.html(str(heading))
            draw(exhibit.chart, exhibit.title)
            st.html(str(exhibit.html(linked=True)))
        else:
            st.html(str(heading + exhibit.html(linked=True)))
        download(exhibit)


def download(exhibit: Exhibit) -> None:
    st.download_button(
        "Download CSV",
        partial(exhibit.csv, st.session_state["simulated"]),
        exhibit.file_name,
        "text/csv",
        key=f"download {exhibit.title}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def side_by_side(*exhibits: Exhibit, least: int = 400) -> None:
    """In as many columns as fit, each at least so many pixels wide."""
    with st.grid(len(exhibits), min_column_width=least, gap="medium"):
        for exhibit in exhibits:
            with st.container():
                show(exhibit)
