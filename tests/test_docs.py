import re
import shlex
import subprocess
import sys

import click
import pytest
from ostensive.app.cli import build

from tests.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    # In a new process, because other tests register rankers of their own.
    script = "from docs.generate_reference import PAGE, page; raise SystemExit(PAGE.read_text('utf-8') != page())"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0, "run `make reference`"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_commands_in_the_docs_exist_with_their_options():
    group = build()
    lines = [line for page in PAGES for line in re.findall(r"(?m)^(?:\$ )?ostensive (.*)", page.read_text("utf-8"))]
    assert len(lines) > 30
    for line in lines:
        words, command = shlex.split(re.split(r" [|>\\]", line)[0], comments=True), group
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options, line
