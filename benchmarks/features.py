"""python -m benchmarks.features [SHAPE ...] [--through INTERFACE ...]: each feature's time, in milliseconds.

There is one table for each interface, with a column for each of the studies in `shapes`. Python is timed at first use,
with the documents indexed, and again just after a new event. A command is a new process. HTTP and the dashboard, in
Chromium, are timed just after a new event, at second use. Each figure is a single run: the tables are for finding what
is out of line, which the suites then measure beside a peer.
"""

import argparse
import itertools
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ostensive.app import connect
from ostensive.dashboard.page import every_page
from ostensive.engine.notes import listening
from ostensive.engine.operations.base import OPERATIONS
from playwright.sync_api import sync_playwright

from tests.dashboard.browsing import Tab
from tests.serving import Server

from . import workloads
from .harness import command, timed
from .shapes import SHAPES

Call = tuple[str, dict[str, Any]]
Times = Iterator[tuple[str, str, float]]
"""The table, the row and the seconds."""

_moments = itertools.count(1_800_000_000)


def new_event() -> dict[str, Any]:
    return {"type": "judgement", "session_id": "s0", "doc_id": "d1", "grade": 7, "timestamp": next(_moments)}


def reads(scratch: Path) -> dict[str, Call]:
    with connect(scratch / "data") as workspace:
        term = workspace.terms("s0", study="default")["term"][0]
    study, words = {"study": "default"}, {"query": term, "collection": "default"}
    session, rated = study | {"session": "s0"}, study | {"measure": "satisfaction"}
    of_study = ("sessions", "overview", "find_sessions", "session_measures", "retention", "survival", "retained_terms")
    of_study += ("uptake", "reformulations", "correlates", "health")
    return {
        **{name: (name, {}) for name in ("studies", "collections", "rejected")},
        **{name: (name, session) for name in ("events", "replay", "terms", "expand", "term_history")},
        "explain": ("explain", session | {"term": term}),
        "terms, blend": ("terms", session | {"ranker": "blend"}),
        "terms, all": ("terms", study | {"all": True}),
        "search": ("search", words),
        "search with feedback": ("search", session | {"query": term}),
        "related": ("related", words | study),
        "thesaurus": ("thesaurus", words),
        **{name: (name, study) for name in of_study},
        **{name: (name, rated) for name in ("compare", "distribution")},
        "whatif, 1,000 sessions": ("whatif", study | {"sessions": 1_000}),
        "paper_table": ("paper_table", study | {"number": 5}),
        "qrels": ("qrels", study | {"topic": "query", "to": scratch / "qrels.txt"}),
        "report": ("report", study | {"to": scratch / "report.html"}),
        "export": ("export", {"to": scratch / "export.parquet"}),
    }


def writes(scratch: Path) -> dict[str, Call]:
    return {
        "import events": ("import_files", {"files": scratch / "events.jsonl"}),
        "import documents": ("import_files", {"files": scratch / "documents.jsonl"}),
    }


def through_python(scratch: Path) -> Times:
    with connect(scratch / "data") as workspace:
        for row, (name, given) in reads(scratch).items():
            call = partial(getattr(workspace, name), **given)
            yield "Python, first use", row, timed(call, 1)
            yield "Python, after an event", row, timed(call, 1, lambda: workspace.append(new_event()))
        yield "Python, after an event", "append", timed(lambda: workspace.append(new_event()), 1)
        yield "Python, first use", "forget", timed(lambda: workspace.forget(session="s1", study="default"), 1)


def _command(data: Path, name: str, given: dict[str, Any]) -> None:
    operation = OPERATIONS.get(f"{name}_command", OPERATIONS[name])
    words: list[object] = [operation.command, "--data", data, "--output", "json"]
    for parameter in operation.parameters:
        if (value := given.get(parameter.name)) is not None:
            words += [f"--{parameter.name}"] * (not parameter.positional) + [value] * (value is not True)
    command(*words)


def through_cli(scratch: Path) -> Times:
    for row, call in writes(scratch).items():
        yield "CLI", row, timed(partial(_command, scratch / "copy", *call), 1)
    for row, call in reads(scratch).items():
        yield "CLI", row, timed(partial(_command, scratch / "data", *call), 1)


def _second_use(work: Callable[[], Any], server: Server) -> float:
    work()
    with server.client() as client:
        return timed(work, 1, lambda: client.post("/api/v1/events", json=new_event()).raise_for_status())


def through_http(scratch: Path) -> Times:
    calls = reads(scratch)
    with Server(scratch / "data") as server, server.client() as client:

        def ask(name: str, given: dict[str, Any]) -> None:
            given, route = dict(given), name.replace("_", "-")
            path = f"/api/v1/sessions/{given.pop('session')}/{route}" if "session" in given else f"/api/v1/{route}"
            answer = client.get(path, params=given)
            (client.post(path, json=given) if answer.status_code == 405 else answer).raise_for_status()

        for row, call in calls.items():
            if not OPERATIONS[call[0]].local:
                yield "HTTP", row, _second_use(partial(ask, *call), server)
        yield "HTTP", "append", _second_use(lambda: client.post("/api/v1/events", json=new_event()), server)


def through_dashboard(scratch: Path) -> Times:
    with Server(scratch / "data") as server, sync_playwright() as playwright:
        tab = Tab(playwright.chromium.launch(executable_path=shutil.which("chromium")), f"{server.link}&follow=False")
        for page in every_page():
            visit = partial(tab.open, "" if page is every_page()[0] else page.path, study="default", id="s0")
            yield "Dashboard", page.title, _second_use(visit, server)
            assert not tab.problems, tab.problems


INTERFACES = {"python": through_python, "cli": through_cli, "http": through_http, "dashboard": through_dashboard}


def times_of(shape: str, interfaces: list[str], scratch: Path) -> Times:
    for name, records in SHAPES[shape]()._asdict().items():
        workloads.write_lines(scratch / f"{name}.jsonl", records)
    with connect(scratch / "data") as workspace:
        for row, (name, given) in writes(scratch).items():
            yield "Python, first use", row, timed(partial(getattr(workspace, name), **given), 1)
    for interface in interfaces:
        yield from INTERFACES[interface](scratch)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.features")
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", default=list(SHAPES), help=f"any of {', '.join(SHAPES)}")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    options = parser.parse_args()
    tables: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for shape in options.shapes:
        with tempfile.TemporaryDirectory(prefix="ostensive-features-") as scratch, listening(lambda _: None):
            for table, row, seconds in times_of(shape, options.through, Path(scratch)):
                tables[table][row].append(f"{seconds * 1000:,.0f}")
                print(f"{shape}; {table}; {row}: {seconds:.3f} s", file=sys.stderr)
    for table, rows in tables.items():
        print(f"\n| {table} | {' | '.join(options.shapes)} |\n|{'---|' * (len(options.shapes) + 1)}")
        print("\n".join(f"| {row} | {' | '.join(cells)} |" for row, cells in rows.items()))


if __name__ == "__main__":
    main()
