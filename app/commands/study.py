"""`ostensive study`."""

import json
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...engine import OstensiveError
from ..cli import data_option
from ..connection import Connection, connect
from ..output import deliver, say
from . import output_option

if TYPE_CHECKING:
    import polars as pl

_url_option = click.option("--url", help="Where participants reach the server. By default, its own address.")
_OPEN_ENDED = """
name = {name}
collection = {collection}
title = "Search"
consent = "Your searches, the documents that you open and your marks are logged."
question = []
task = [{{id = "free", scenario = "Search for anything you like, and mark the documents that are useful."}}]
condition = [{{name = {mode}, mode = {mode}, ranker = {ranker}, related_searches = true, more_like_this = true}}]
"""


def _links(workspace: Connection, rows: "pl.DataFrame", url: str | None) -> "pl.DataFrame":
    from ..server.running import DEFAULT_PORT

    server = workspace._server()
    if server is None:
        say("The links work while `ostensive serve` runs.")
    start = url or (server.url if server else f"http://127.0.0.1:{DEFAULT_PORT}")
    return rows.select("user_id", link=start.rstrip("/") + rows["link"])


def _print_links(links: "pl.DataFrame", output: str) -> None:
    if output != "table":
        deliver(links, output)
        return
    # A table would cut or wrap them.
    for user, link in links.rows():
        click.echo(f"{user}  {link}")


@click.group("study")
def command() -> None:
    """Run a study with real participants on the search page."""


@command.command("open")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--participants", type=int, help="How many links. By default, enough for one balanced round.")
@_url_option
@output_option
@data_option
def open_study(file: Path, participants: int | None, url: str | None, output: str, data: str | None) -> None:
    """Check a study file, open or update the study, and print each participant's link."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise OstensiveError(f"{file} is not UTF-8 text, as TOML has to be. Save it as UTF-8.") from None
    with connect(data) as workspace:
        rows = workspace.open_study(text, participants=participants, origin=str(file))
        _print_links(_links(workspace, rows, url), output)


@command.command("try")
@click.argument("collection")
@click.option("--mode", type=click.Choice(["none", "hidden", "explicit", "interactive"]), default="interactive")
@click.option("--ranker", default="f4po", show_default=True, help="The ranker, with any parameters.")
@_url_option
@data_option
def try_out(collection: str, mode: str, ranker: str, url: str | None, data: str | None) -> None:
    """Print a new link that searches a collection freely, with no study file."""
    name = f"try-{collection[:40]}-{mode}-{ranker[:40]}"
    values = {"name": name, "collection": collection, "mode": mode, "ranker": ranker}
    text = _OPEN_ENDED.format_map({key: json.dumps(value, ensure_ascii=False) for key, value in values.items()})
    with connect(data) as workspace:
        rows = workspace.open_study(text, origin="study try")
        for participants in count(rows.height + 1):
            if rows.height and rows["status"][-1] == "not started":
                break
            rows = workspace.open_study(text, participants=participants)
        say(f"What you do is logged in the study {name!r}.")
        click.echo(_links(workspace, rows, url)["link"][-1])


@command.command("progress")
@click.option("--study", help="Only this study.")
@output_option
@data_option
def progress(study: str | None, output: str, data: str | None) -> None:
    """Show how far each participant has got."""
    with connect(data) as workspace:
        deliver(workspace.participants(study=study).drop("link"), output)


@command.command("close")
@click.argument("study")
@data_option
def close(study: str, data: str | None) -> None:
    """Stop a study's links from working. Its log stays."""
    with connect(data) as workspace:
        workspace.close_study(study)
    say(f"The study {study!r} is closed. `ostensive study open` brings the same links back.")
