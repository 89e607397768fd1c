"""The browser script in Chromium, on a page from another origin than the server's."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ostensive.app import connect

from tests.serving import Server
from tests.streams.waiting import until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as started:
        yield started


@pytest.fixture(scope="module")
def site(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "index.html").write_text(f"""<!doctype html><script src="{server.url}/ostensive.js"></script><script>
        const options = JSON.parse(new URLSearchParams(location.search).get("options"));
        const drops = [];
        const log = Ostensive.start({{key: "{server.write_key}", onDrop: (...why) => drops.push(why), ...options}});
    </script>""")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.02,)).start()
        yield f"http://localhost:{listening.server_port}/"
        listening.shutdown()


@pytest.fixture
def context(browser):
    with browser.new_context() as opened:
        errors = []
        opened.on("weberror", errors.append)
        yield opened
    assert not errors


@pytest.fixture
def stored(server):
    def documents(session_id):
        with server.client() as admin:
            answer = admin.get(f"/api/v1/sessions/{session_id}/events", params={"study": "default"})
        return [event["doc_id"] for event in answer.json()] if answer.status_code != 404 else []

    return documents


def tab(context, site, options="{}"):
    page = context.new_page()
    page.goto(f"{site}?options={options}")
    return page


def test_a_session_survives_navigation_a_spell_offline_and_closing(context, site, stored):
    page = tab(context, site, '{"interval":600000}')
    session = page.evaluate("log.click('online'), log.flush().then(() => log.session_id)")
    page.evaluate("log.click('leaving')")
    page.reload()
    assert page.evaluate("log.flush().then(() => log.session_id)") == session
    context.set_offline(True)
    assert page.evaluate("log.click('offline'), log.click('offline'), log.flush()") is False
    assert stored(session) == ["online", "leaving"]
    context.set_offline(False)
    page.wait_for_function("log.pending === 0")
    page.evaluate("log.click('closing')")
    page.close(run_before_unload=True)
    expected = ["online", "leaving", "offline", "offline", "closing"]
    until(lambda: stored(session) == expected)
    # The beacon had no answer, so the next page sends that event again.
    later = tab(context, site)
    assert later.evaluate("log.flush().then(() => [log.counts.duplicates, localStorage.length])") == [1, 0]
    assert stored(session) == expected


def test_a_tab_closed_offline_is_delivered_by_the_next(context, site, stored):
    page = tab(context, site)
    context.set_offline(True)
    session = page.evaluate("for (let n = 0; n < 2000; n++) log.click(n); log.session_id")
    page.close()
    context.set_offline(False)
    assert stored(session) == []
    later = tab(context, site)
    later.wait_for_function("log.pending === 0")
    assert stored(session) == [str(number) for number in range(2000)]


def test_each_tab_is_a_session_unless_the_page_names_one(context, site):
    first = tab(context, site)
    with first.expect_popup() as opened:
        first.evaluate("open(location.href), 0")
    opened.value.wait_for_load_state()
    assert len({page.evaluate("log.session_id") for page in (first, opened.value, tab(context, site))}) == 3
    assert tab(context, site, '{"session_id":"mine"}').evaluate("log.session_id") == "mine"


def test_order_holds_when_the_clock_goes_back_across_pages(context, site, stored):
    page = tab(context, site)
    page.evaluate("Date.now = () => 4e12; log.click('first')")
    page.reload()
    session = page.evaluate("log.click('second'), log.flush().then(() => log.session_id)")
    assert stored(session) == ["first", "second"]


def test_it_works_without_storage_and_says_what_it_drops(context, site, stored):
    context.add_init_script("""for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, {get() { throw new Error("forbidden") }})""")
    page = tab(context, site)
    session = page.evaluate("""
        const circular = {}; circular.self = circular;
        log.click("a", {circular}); log.document("b", "x".repeat(3e6)); log.judgement("c", 99); log.click("kept");
        log.flush().then(() => log.session_id)""")
    assert stored(session) == ["kept"]
    assert page.evaluate("log.counts") == {"accepted": 1, "duplicates": 0, "rejected": 1, "dropped": 2}
    page = tab(context, site, '{"key":"wrong"}')
    [(count, reason)] = page.evaluate("log.click('a'), log.flush().then(() => drops)")
    assert count == 1 and "401" in reason


def test_suggestions_follow_the_latest_judgement(context, site, server):
    from ostensive.ingest.http.keyring import Keyring

    with connect(server.directory) as workspace:
        texts = ["tidal", *["solar"] * 9]
        documents = [{"type": "document", "doc_id": f"d{number}", "text": text} for number, text in enumerate(texts)]
        workspace.append(documents, study="lab")
    key = Keyring(server.directory).create("page", "lab", True, (), None).secret
    page = tab(context, site, f'{{"key":"{key}"}}')
    rows = page.evaluate("log.query('power'), log.judgement('d0', 8), log.terms({top: 1, timeout: 60000})")
    assert [row["term"] for row in rows] == ["tidal"] and rows[0]["basis"]
    assert tab(context, site).evaluate("log.query('power'), log.terms()") == []
