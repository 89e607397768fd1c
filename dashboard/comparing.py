"""Comparing groups on one measure, as the satisfaction and behaviour pages both do."""

from collections.abc import Sequence

import streamlit as st

from . import address
from .display import notices, put, show, side_by_side
from .exhibits import comparison
from .selection import Selection

TESTS = {"t": "Means (t-tests)", "rank": "Ranks (for ordinal scales)"}
TABS = ("Comparison", "People", "What goes with it")


def compare(view: Selection, label: str, measures: Sequence[str], default: str, more_tabs: Sequence[str] = ()) -> str:
    """Returns the chosen tab, for the caller to fill if it is one of its own."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure = address.choice(label, "measure", measures, default, width=240)
        test = address.choice("Compare", "test", list(TESTS), format_func=lambda name: TESTS.get(name, name), width=210)
        tab = address.tab([*TABS, *more_tabs])
    if tab == "Comparison":
        test = "rank" if test == "rank" else "t"
        result = view.workspace.compare(measure, by=view.grouping, test=test, **view.scope)
        notices([comparison.finding(result)], "finding")
        notices(result.warnings, "warning")
        side_by_side(comparison.means(view, result), comparison.spread(view, measure)[0])
        for exhibit in comparison.tests(result):
            show(exhibit)
        described = view.measures.get(result.measure, {}).get("description", "")
        put("aside", "What is measured, and how it is tested", [described, result.method])
    elif tab == "People":
        show(comparison.spread(view, measure)[1])
    elif tab == "What goes with it":
        show(comparison.correlates(view, measure))
    return tab
