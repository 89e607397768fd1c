"""What surrounds every page: the menu, the title, the filters, messages, and following the log."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from ..engine import OstensiveError, Workspace
from ..engine.notes import listening
from . import address, filters
from .display import notices, put
from .markup import HERE, static
from .page import Page, every_page
from .selection import Selection, beyond_the_label

FOLLOW_SECONDS = 3


def show(workspace: Workspace) -> None:
    pages = every_page()
    entries = [
        st.Page(
            partial(_frame, workspace, each),
            title=each.title,
            icon=f":material/{each.icon}:",
            url_path=each.path,
            default=each is pages[0],
        )
        for each in pages
    ]
    current = st.navigation(entries, position="hidden")
    icon = str(HERE / "static" / "icon.svg")
    st.set_page_config(f"{current.title} · Ostensive", icon, "wide", initial_sidebar_state=240)
    st.logo(str(HERE / "static" / "logo.svg"), size="large", icon_image=icon)
    st.html(f"<style>{static('parts.css')}{static('page.css')}</style>")
    menu = st.sidebar.container(gap=None, key="menu")
    current.run()
    for entry in entries:
        menu.page_link(entry, query_params=address.carried())


def _frame(workspace: Workspace, page: Page) -> None:
    st.session_state["path"] = page.path
    with st.container(key="unseen"):
        paths = json.dumps(["", *(each.path for each in every_page())])
        st.html(f"<script>window.ostensivePages = {paths}; {static('page.js')}</script>", unsafe_allow_javascript=True)
        if page.follows and address.read("follow", str, "") != "False":
            st.session_state.pop("position", None)
            _follow(workspace)
    with _explained():
        if page.about == "store":
            put("title", page.title, page.lead)
            _body(page, workspace)
        elif studies := workspace.studies()["study"].to_list():
            with st.sidebar:
                selection = filters.selected(workspace, filters.chosen_study(studies), page.about == "selection")
            _body(page, selection)
        else:
            put("title", page.title, page.lead)
            put("welcome", address.link("upload"), address.link("arriving"))
    with st.sidebar:
        address.switch("Follow new events", "follow", default=True)


@st.fragment
def _body(page: Page, subject: Workspace | Selection) -> None:
    """A fragment, so that a page's own controls leave the sidebar alone."""
    st.session_state["simulated"] = isinstance(subject, Selection) and subject.facets.simulated
    if isinstance(subject, Selection):
        chips = filters.active(page.path) if page.about == "selection" else []
        put("title", page.title, page.lead, simulated=subject.facets.simulated, filters=chips)
    with _explained(), st.spinner("Working this out. The first look at a large study takes longest."):
        page.body(subject)


@st.fragment(run_every=FOLLOW_SECONDS)
def _follow(workspace: Workspace) -> None:
    position = workspace.position()
    if st.session_state.setdefault("position", position) != position:
        st.rerun()


@contextmanager
def _explained() -> Iterator[None]:
    """Show the engine's notes and refusals as messages."""
    notes: list[str] = []
    try:
        with listening(notes.append):
            yield
    except OstensiveError as error:
        notices([str(error)], "error")
    except Exception:
        logging.getLogger("ostensive").exception("A dashboard page failed")
        notices(["This page failed unexpectedly. The server's log has the details."], "error")
    notices(beyond_the_label(notes))
