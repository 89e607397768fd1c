"""Commands that are not operations. Each module here defines a click `command`, and imports heavy libraries in it."""

import click

from ..output import FORMATS

output_option = click.option("--output", type=click.Choice(FORMATS, False), default="table", show_default=True)
host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="The port. By default the first free one from 8000."
)
