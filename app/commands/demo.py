"""`ostensive demo`."""

import signal
import sys
import tempfile
from contextlib import nullcontext

import click

from ..output import say
from . import host_option, port_option


@click.command("demo")
@click.option("--data", metavar="DIR", help="Keep the demo in this new directory. By default it is deleted at the end.")
@host_option
@port_option
@click.option("--browser/--no-browser", default=None, help="Open the dashboard. By default only from a terminal.")
def command(data: str | None, host: str, port: int | None, browser: bool | None) -> None:
    """Serve a simulated study and a search page to try, apart from your own data."""
    from ..demo.loading import load_demo
    from ..demo.serving import serve_demo

    # Otherwise being stopped while loading would leave the temporary directory behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with nullcontext(data) if data else tempfile.TemporaryDirectory(prefix="ostensive-demo-") as directory:
        say("Loading the demo. Its searchers are simulated, and its articles and judgements are a model's work.")
        load_demo(directory)
        serve_demo(directory, host, port, browser)
