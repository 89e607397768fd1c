import polars as pl
import streamlit as st

from .. import address, timeline
from ..display import download, notices, put, show
from ..exhibit import Exhibit
from ..page import page
from ..rankings import rankings
from ..selection import Selection

FACTS = {"user_id": "User", "condition": "Condition", "task": "Task"}


@page("Replay", "history", 45, about="study")
def session(view: Selection) -> None:
    workspace, study = view.workspace, view.study
    if not address.given("id"):
        latest = workspace.find_sessions(limit=1, **view.scope).sessions
        if latest.is_empty():
            notices(["No session matches the filters. Change them on the Sessions page."], "empty")
            return
        st.query_params["id"] = latest["session_id"][0]
    name = st.query_params["id"]
    events = workspace.events(name, study=study)
    labels = [(label, events[field].drop_nulls()[0]) for field, label in FACTS.items() if field in events.columns]
    put("facts", [("Session", name), *labels], view.link("sessions"))

    at = min(max(address.read("at", int, events.height), 0), events.height)
    st.slider(
        "Move through the session, event by event",
        0,
        max(events.height, 1),
        **address.bound("at", at, shape=events.height),
    )
    state = workspace.replay(name, at=at, study=study)
    listed = timeline.near(events, at)
    titles = _titles(view, name, [*timeline.documents_in(listed), *state.judgements["doc_id"]])

    story, ranked = st.columns([9, 11], gap="medium")
    with story:
        put("query_terms", state.episodes.to_dicts(), state.iteration)
        with st.container(gap="xsmall"):
            base = address.here("session", at=None)
            steps = (
                timeline.steps(listed, events.row(0, named=True), titles, lambda n: f"{base}&at={n}") if listed else []
            )
            put("timeline", steps, at, events.height)
            download(Exhibit("Events", events))
        named = pl.Series([titles.get(doc_id) or doc_id for doc_id in state.judgements["doc_id"]], dtype=pl.String)
        show(
            Exhibit(
                "Judgements that stand",
                state.judgements.with_columns(document=named),
                shown=("document", "grade", "degree", "iteration"),
                bar="degree",
                empty="None at this moment.",
            )
        )
    with ranked:
        rankings(workspace, study, name, at)


def _titles(view: Selection, session: str, doc_ids: list[str]) -> dict[str, str]:
    documents = view.workspace.documents(doc_ids, session=session, study=view.study)
    return dict(documents.select("doc_id", "title").iter_rows())
