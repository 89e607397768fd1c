"""`ostensive serve`."""

import click

from ..cli import data_option
from ..connection import directory_of


@click.command("serve")
@data_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), help="The port. By default the first free one from 8000.")
@click.option("--rate", type=click.IntRange(1), help="Requests a second for a write key from one address.")
def command(data: str | None, host: str, port: int | None, rate: int | None) -> None:
    """Serve the HTTP API and the dashboard."""
    from ...ingest.http.limits import DEFAULT_RATE
    from ..server.running import serve

    serve(directory_of(data), host, port, rate=rate or DEFAULT_RATE)
