"""The dashboard in Chromium, beside a Streamlit page with one static chart and table.

The store holds 100,000 events (small) or 10 million (large), and one more is posted just before each timing. A time
runs from the click until every chart and table is drawn. Each page is timed as it opens from the menu (the median of
three), beside the static page opened the same way; and once loaded afresh from a link, which adds Streamlit's own
start to both sides. At the large size, pages are also set beside themselves with 100,000 events.

The first overview after a restart is given less the static page's first load, beside a bare DuckDB GROUP BY session
over the same log. The store has been looked at before the restart, so what it derives is already on disk.
"""

import itertools
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb
from ostensive.app import connect
from ostensive.dashboard.page import every_page
from playwright.sync_api import Browser, sync_playwright

from tests.dashboard.browsing import Tab
from tests.serving import Server

from .. import workloads
from ..harness import Comparison, PeerMissing, timed

EVENTS = {"small": 100_000, "large": 10_000_000}
DOCUMENTS = 5_000
STATIC = "static Streamlit page"
SLIDER, FIRST = "slider step", "first"

Times = dict[str, float]


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        raise PeerMissing("needs Chromium")
    events = EVENTS[size]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        directory = filled(scratch / size, events)
        scan = _group_by_session(directory)
        static = static_times(browser)
        opened, loaded = our_times(browser, directory)
        small = our_times(browser, filled(scratch / "small", EVENTS["small"]))[0] if size == "large" else {}
    where = f"{events:,} events"
    beyond = max(loaded.pop(FIRST) - static[FIRST], 0.001)
    yield Comparison(
        f"First overview after a restart, beyond the static page, {where}", beyond, "DuckDB GROUP BY", scan, 1 / 3
    )
    for name, seconds in opened.items():
        yield Comparison(f"Dashboard: {name}, {where}", seconds, STATIC, static["opened"], 0.5)
    for name, seconds in loaded.items():
        yield Comparison(f"Dashboard: {name} from a link, {where}", seconds, STATIC, static["loaded"], 0.5)
    for name, seconds in small.items():
        yield Comparison(f"Dashboard: {name}, {where}", opened[name], "itself, 100,000 events", seconds, 0.5)


def filled(directory: Path, events: int) -> Path:
    with connect(directory) as workspace:
        workspace.append(workloads.documents(DOCUMENTS))
        for first in range(0, events, 1_000_000):
            workspace.append(workloads.events(min(1_000_000, events - first), DOCUMENTS, first=first))
        workspace.overview()
    return directory


def _group_by_session(directory: Path) -> float:
    with duckdb.connect(directory / "log.duckdb", read_only=True) as log:
        query = "SELECT session_id, count(*), min(timestamp), max(timestamp) FROM events GROUP BY session_id"
        return timed(lambda: log.sql(query).pl())


def _first_load(browser: Browser, link: str) -> tuple[Tab, float]:
    started = time.perf_counter()
    return Tab(browser, link), time.perf_counter() - started


def static_times(browser: Browser) -> Times:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = Path(__file__).parent.parent / "peers" / "static_page.py"
    with subprocess.Popen([sys.executable, script, str(port)], stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            link = f"http://127.0.0.1:{port}/static"
            tab, first = _first_load(browser, link)
            opened = timed(partial(tab.open, "static"), 7, before=partial(tab.open, ""))
            loaded = timed(partial(tab.load, link))
            tab.page.close()
            return {FIRST: first, "opened": opened, "loaded": loaded}
        finally:
            process.terminate()


def our_times(browser: Browser, directory: Path) -> tuple[Times, Times]:
    """For pages opened from the menu, and loaded from a link."""
    with Server(directory) as server, server.client() as client:
        tab, first = _first_load(browser, f"{server.link}&follow=False")
        opened, loaded, seconds = {}, {FIRST: first}, itertools.count(int(time.time()))

        def new_event(then: Callable[[], object] = lambda: None) -> None:
            then()
            event = {"type": "click", "session_id": "s7", "doc_id": "d1", "timestamp": next(seconds)}
            client.post("/api/v1/events", json=event).raise_for_status()

        for page in every_page():
            path = "" if page is every_page()[0] else page.path
            visit = partial(tab.open, path, study="default", id="s7")
            leave = partial(tab.open, "upload" if path == "what-if" else "what-if", study="default")
            visit()
            opened[page.title] = timed(visit, before=partial(new_event, leave))
            assert not tab.problems, tab.problems
            loaded[page.title] = timed(partial(tab.load, tab.page.url), 1, before=new_event)

        def step() -> None:
            with tab.changing() as page:
                page.keyboard.press("ArrowRight")

        tab.open("session", study="default", id="s7", at=10)
        # A new event lengthens the slider, which Streamlit then makes afresh, without the focus.
        opened[SLIDER] = timed(step, before=partial(new_event, tab.page.get_by_role("slider").focus))
        tab.page.close()
    return opened, loaded
