"""Serving a directory that holds the demo."""

import os
import shlex
import sys
import webbrowser

from ..connection import Connection
from ..output import say
from ..server.running import serve
from .loading import STUDY, STUDY_FILES

_EXPERIMENTS = {
    "experiment-1": "hidden feedback or none",
    "experiment-2": "a button adds terms",
    "experiment-3": "you pick the terms",
}


def serve_demo(directory: str, host: str, port: int | None, browser: bool | None) -> None:
    """Block until stopped. With `browser` unset, one is opened if a person is at a terminal on a desktop."""

    def ready(link: str) -> None:
        _invite(directory, link.partition("/?")[0])
        say(f"In another terminal, try: ostensive compare satisfaction --study {STUDY} --data {shlex.quote(directory)}")
        if _at_a_desktop() if browser is None else browser:
            webbrowser.open(link)

    serve(directory, host, port, ready=ready)


def _invite(directory: str, url: str) -> None:
    with Connection(directory) as workspace:
        unused = workspace.participants().filter(status="not started").drop_nulls("link")
    say("Take part in one of the paper's experiments, and watch your session under Participants in the dashboard:")
    for study, link in unused.unique("study", keep="first", maintain_order=True)["study", "link"].rows():
        if study in _EXPERIMENTS:
            say(f"  {study}, {_EXPERIMENTS[study]}:\n    {url}{link}")
    say(f"Their study files, to copy, are in {STUDY_FILES[0].parent}\n")


def _at_a_desktop() -> bool:
    # Without a display, Python would start a text browser in the server's terminal.
    display = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return display and sys.stderr.isatty()
