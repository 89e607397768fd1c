"""Writes reference.md from the code: `make reference`. A test fails when it is out of date."""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from ostensive.app.cli import build
from ostensive.engine.analytics import measures as measures  # Fills the registry.
from ostensive.engine.analytics.registry import MEASURES
from ostensive.engine.feedback.evidence import evidence_kind
from ostensive.engine.feedback.rankers import ranker
from ostensive.engine.operations.base import OPERATIONS
from ostensive.engine.tables import described
from ostensive.schemas import RECORDS, Event
from ostensive.schemas.columns import FieldRule, rules

PAGE = Path(__file__).with_name("reference.md")
COMMON_OPTIONS = ("data", "output", "saved_to")
INTRODUCTION = """# Reference

Generated from the code by `make reference`.

[Commands](#commands) · [Records](#records) · [Rankers](#rankers) · [Evidence](#evidence) · [Measures](#measures)

## Commands

Commands take `--data DIR`. Those with a result take `--output table|json|csv`, and most take `--to FILE` to save it as
Parquet, CSV or JSON. Results go to standard output, and progress and messages to standard error. In Python, the method
of `connect()` named under a command takes the same options as keyword arguments."""


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    lines = [" | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in row) for row in rows]
    rule = "|---" * (header.count("|") + 1) + "|"
    return "\n".join([f"| {header} |", rule, *(f"| {line} |" for line in lines)]) if lines else ""


def commands(group: click.Group, prefix: str) -> Iterator[str]:
    methods = {operation.command: name for name, operation in OPERATIONS.items()}
    for name, command in sorted(group.commands.items()):
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
            continue
        context = click.Context(command)
        yield f"### {prefix}{name}"
        usage = f"`ostensive {prefix}{name} {' '.join(command.collect_usage_pieces(context))}`"
        yield usage + (f" · `.{methods[name]}()`" if not prefix and name in methods else "")
        yield inspect.cleandoc(command.help or "")
        shown = (option.get_help_record(context) for option in command.params if option.name not in COMMON_OPTIONS)
        yield table("Option | Meaning", ((f"`{record[0]}`", record[1]) for record in shown if record))


def fields(named: dict[str, FieldRule]) -> str:
    def default(rule: FieldRule) -> str:
        return "required" if rule.required else "" if rule.default is None else f"`{str(rule.default).lower()}`"

    rows = (
        (f"`{name}`", ", ".join(rule.choices) or rule.kind.value, default(rule), rule.description)
        for name, rule in named.items()
    )
    return table("Field | Value | Default | Meaning", rows)


def records() -> Iterator[str]:
    common = {name: rules()["custom"][name] for name in Event.model_fields}
    yield "## Records\n\nEvery event has a `type` and these fields."
    yield fields(common)
    for name, model in RECORDS.items():
        yield f"### `{name}`\n\n{inspect.getdoc(model)}"
        yield fields(
            {field: rule for field, rule in rules()[name].items() if field != "type" and common.get(field) != rule}
        )


def page() -> str:
    parts = [INTRODUCTION, *commands(build(), ""), *records()]
    for title, registry in (("Rankers", ranker), ("Evidence", evidence_kind)):
        rows = ((f"`{name}`", *rest) for name, *rest in described(registry, "name").iter_rows())
        parts += [f"## {title}", table("Name | Parameters | Meaning", rows)]
    parts += [
        "## Measures",
        table("Name | Meaning", ((f"`{name}`", each.description) for name, each in MEASURES.items())),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
