"""The dashboard as an ASGI application, for the server to mount."""

import streamlit as st
from streamlit.web.bootstrap import load_config_options

from ..engine import Workspace

SETTINGS = {
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "viewer",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    # Streamlit's own CSV export leaves formulas live. Every table has our download instead.
    "client.disableDataExport": True,
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.enableAgentApi": False,
    # A full collection after every click would stall the threads that take events.
    "runner.postScriptGC": False,
    "logger.level": "warning",
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["1.9rem", "1.35rem", "1.1rem"],
    "theme.metricValueFontSize": "1.7rem",
    "theme.paddingTop": "0.5rem",
    "theme.linkUnderline": False,
    "theme.light.primaryColor": "#0b6aa8",
    "theme.dark.primaryColor": "#3d9bd9",
}


def dashboard_app(workspace: Workspace) -> st.App:
    """Mount it, and run its `lifespan()` within the server's. Streamlit allows one in a process."""

    def main() -> None:
        # A server that only takes events never needs the pages and their templates.
        from .shell import show

        show(workspace)

    app = st.App(main)
    load_config_options(SETTINGS)
    return app
