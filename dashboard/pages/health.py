from functools import partial
from typing import Any

import streamlit as st

from ..columns import figures
from ..display import put, side_by_side
from ..exhibits import health as exhibits
from ..page import page
from ..selection import Selection


@page("Search health", "monitor_heart", 60)
def search_health(view: Selection) -> None:
    """What people search for, what finds nothing, and what nobody clicks."""
    health = view.workspace.health(top=15, **view.scope)
    put("figures", figures(health, exhibits.TOTALS))
    side_by_side(exhibits.ranks(health), *[exhibits.trend(view, health)] * (health.trend.height > 1))
    side_by_side(*exhibits.queries(view, health), least=320)
    put("heading", "Relevance judgements", "As TREC qrels, for evaluating a search engine offline.")
    with st.container(horizontal=True):
        for evidence, label in (
            ("judgements", "From graded judgements"),
            ("clicks", "From clicks, corrected for position"),
        ):
            qrels = partial(_qrels, view, evidence)
            clicked = health.ranks["click_through_rate"].sum()
            logged = view.measures[evidence]["logged"] if evidence == "judgements" else clicked
            st.download_button(label, qrels, f"{evidence}.qrels", "text/plain", on_click="ignore", disabled=not logged)


def _qrels(view: Selection, evidence: Any) -> str:
    return f"{view.workspace.qrels(evidence=evidence, **view.scope)}\n"
