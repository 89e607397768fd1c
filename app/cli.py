"""The `ostensive` command: one subcommand for each operation, and those in `commands`."""

import importlib
import os
import pkgutil
import sys
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from ..engine import OstensiveError
from ..engine.feedback import load_plugin
from ..engine.notes import listening
from ..engine.operations.base import OPERATIONS, Operation, Parameter
from . import commands
from .connection import DEFAULT_DIRECTORY, connect
from .output import deliver, say
from .process import prepare_process

data_option = click.option(
    "--data",
    metavar="DIR",
    envvar="OSTENSIVE_DATA",
    show_envvar=True,
    help=f"The data directory. [default: {DEFAULT_DIRECTORY}]",
)


def click_parameter(parameter: Parameter) -> click.Parameter:
    kind = parameter.kind
    if get_origin(kind) is Literal:
        kind = click.Choice(get_args(kind), case_sensitive=False)
    elif kind is Path:
        kind = click.Path(path_type=Path, allow_dash=True)
    if parameter.positional:
        return click.Argument(
            [parameter.name], type=kind, required=parameter.required, nargs=-1 if parameter.many else 1
        )
    flag = f"--{parameter.name.rstrip('_').replace('_', '-')}"
    if kind is bool:
        spelled = f"{flag}/--no-{flag[2:]}" if parameter.default else flag
        return click.Option([spelled, parameter.name], is_flag=True, default=parameter.default, help=parameter.help)
    default: dict[str, Any] = {} if parameter.default is None else {"default": parameter.default, "show_default": True}
    return click.Option(
        [flag, parameter.name],
        type=kind,
        multiple=parameter.many,
        required=parameter.required,
        help=parameter.help,
        **default,
    )


def _bound(operation: Operation) -> click.Command:
    names = {parameter.name for parameter in operation.parameters}

    def run(data: str | None, output: str, saved_to: Path | None = None, **given: Any) -> None:
        for path in given.pop("plugin", ()):
            load_plugin(path)
        arguments = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in given.items()
            if value is not None and value != ()
        }
        # An operation that calls others can meet the same note in each.
        with connect(data) as workspace, listening(cache(say)):
            result = getattr(workspace, operation.name)(**arguments)
        deliver(result, output, saved_to)

    parameters = [click_parameter(parameter) for parameter in operation.parameters]
    if {"ranker", "rankers"} & {*names, operation.name}:
        plugin_help = "A Python file that registers rankers of your own. It runs in this process."
        file = click.Path(exists=True, dir_okay=False)
        parameters.append(click.Option(["--plugin"], type=file, multiple=True, help=plugin_help))
    if "to" not in names and not operation.writes:
        to_help = "Write the result to this .parquet, .csv or .json file."
        parameters.append(
            click.Option(["--to", "saved_to"], type=click.Path(dir_okay=False, path_type=Path), help=to_help)
        )
    arguments = [f"{each.name.upper()}: {each.help}" for each in operation.parameters if each.positional]
    text = "\n\n".join([operation.help, *arguments])
    command = click.Command(operation.command, callback=run, params=parameters, help=text)
    return data_option(commands.output_option(command))


def build() -> click.Group:
    group = click.Group(
        "ostensive",
        help="Event-sourced analytics for search sessions. Try `ostensive demo`.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for operation in OPERATIONS.values():
        if operation.command:
            group.add_command(_bound(operation))
    for module in pkgutil.iter_modules(commands.__path__):
        group.add_command(importlib.import_module(f"{commands.__name__}.{module.name}").command)
    return click.version_option(package_name="ostensive")(group)


def main() -> None:
    prepare_process()
    try:
        with listening(say):
            build()(prog_name="ostensive")
    except OstensiveError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {f'{os.fsdecode(error.filename)}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
