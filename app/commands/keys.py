"""`ostensive keys`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from ...engine import OstensiveError
from ..cli import data_option
from ..connection import directory_of
from ..output import deliver, say
from . import output_option

if TYPE_CHECKING:
    from ...ingest.http.keyring import Key, Keyring


def _keyring(data: str | None) -> "Keyring":
    from ...ingest.http.keyring import Keyring

    return Keyring(directory_of(data))


def _show(keys: Iterable["Key"], output: str) -> None:
    import polars as pl

    rows = [
        {
            "name": key.name,
            "kind": "revoked" if key.secret is None else "write" if key.study else "admin",
            "study": key.study,
            "suggestions": key.suggestions or key.study is None,
            "collections": list(key.collections),
            "rate": key.rate,
            "key": key.secret,
        }
        for key in keys
    ]
    deliver(pl.DataFrame(rows), output)


def _show_new(key: "Key", output: str) -> None:
    """As a table it is the secret alone, so that a script can take it."""
    if output == "table":
        say(f"The key {key.name!r} " + (f"writes to the study {key.study!r}:" if key.study else "is now:"))
        click.echo(key.secret)
    else:
        _show([key], output)


@click.group("keys")
def command() -> None:
    """List, make and revoke the server's keys. A running server follows at once."""


@command.command("list")
@data_option
@output_option
def list_keys(data: str | None, output: str) -> None:
    """List the keys, with their secrets."""
    _show(_keyring(data).keys().values(), output)


@command.command()
@click.argument("name", required=False)
@click.option("--study", default="default", show_default=True, help="The one study that it writes to.")
@click.option("--suggestions", is_flag=True, help="Let it get terms for its sessions. They reveal documents' words.")
@click.option("--collection", multiple=True, help="A collection beside the study's own that they may come from.")
@click.option("--rate", type=click.IntRange(1), help="Requests a second from one address. By default the server's.")
@data_option
@output_option
def create(
    name: str | None,
    study: str,
    suggestions: bool,
    collection: tuple[str, ...],
    rate: int | None,
    data: str | None,
    output: str,
) -> None:
    """Make a write key, which may sit in a public page. NAME is stored with the events that it writes."""
    import secrets

    from ...ingest.studies.register import find_study

    if find_study(directory_of(data), study):
        raise OstensiveError(f"The study {study!r} has participants, whose sessions a key could take. Name another.")
    _show_new(_keyring(data).create(name or secrets.token_hex(4), study, suggestions, collection, rate), output)


@command.command()
@click.argument("name")
@data_option
def revoke(name: str, data: str | None) -> None:
    """Stop a key from working. Its events stay."""
    _keyring(data).revoke(name)
    say(f"The key {name!r} is revoked.")


@command.command()
@click.argument("name")
@data_option
@output_option
def rotate(name: str, data: str | None, output: str) -> None:
    """Give a key a new secret. The old one stops working, and the key keeps its sessions."""
    _show_new(_keyring(data).rotate(name), output)
