"""Serving a directory that holds the demo."""

import os
import shlex
import sys
import webbrowser

from ..output import say
from ..server.running import serve


def serve_demo(directory: str, host: str, port: int | None, browser: bool | None) -> None:
    """Block until stopped. With `browser` unset, one is opened if a person is at a terminal on a desktop."""

    def ready(link: str) -> None:
        say(f"In another terminal, try: ostensive compare satisfaction --data {shlex.quote(directory)}")
        if _at_a_desktop() if browser is None else browser:
            webbrowser.open(link)

    serve(directory, host, port, ready=ready)


def _at_a_desktop() -> bool:
    # Without a display, Python would start a text browser in the server's terminal.
    display = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return display and sys.stderr.isatty()
