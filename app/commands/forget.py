"""`ostensive forget`: the operation, after showing what will go and asking."""

from typing import Any

import click

from ...engine import OstensiveError
from ...engine.notes import listening
from ...engine.operations.base import OPERATIONS
from ..cli import click_parameter, data_option
from ..connection import connect
from ..output import deliver, say
from . import output_option

_FORGET = OPERATIONS["forget"]


def _names(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")


def _show(plan: dict[str, Any]) -> None:
    say("This will erase, for good:")
    for name, value in plan.items():
        if value and not isinstance(value, bool):
            label = "from the studies" if name == "studies" else name.replace("_", " ")
            say(f"  {label}: {_names(value) if isinstance(value, list) else f'{value:,}'}")


@click.command("forget", help=_FORGET.help, params=[click_parameter(each) for each in _FORGET.parameters])
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@output_option
@data_option
def command(data: str | None, output: str, yes: bool, dry_run: bool, **given: Any) -> None:
    what = {name: value for name, value in given.items() if value is not None}
    with connect(data) as workspace:
        if yes or dry_run:
            result = workspace.forget(**what, dry_run=dry_run)
        elif (result := workspace.forget(**what, dry_run=True))["found"]:
            _show(result)
            try:
                click.confirm("Erase it?", abort=True, err=True)
            except click.Abort:
                raise OstensiveError("Nothing was erased. Answer y, or give --yes.") from None
            with listening(lambda _: None):
                result = workspace.forget(**what)
    if not result["found"]:
        say("There is nothing to erase.")
    deliver(result, output)
