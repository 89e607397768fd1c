"""What surrounds every page."""

import streamlit as st

from ..engine import Workspace


def show(workspace: Workspace) -> None:
    st.set_page_config(page_title="Ostensive", layout="wide")
    st.title("Ostensive")
    st.dataframe(workspace.studies())
