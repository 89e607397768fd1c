"""Driving the dashboard in a browser."""

import time
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

PATIENCE_MS = 60_000

# The server's word that a run has ended comes before the browser has drawn it.
DRAWN = """async () => {
  const all = (name) => [...document.querySelectorAll(`[data-testid="${name}"]`)];
  for (let steady = 0; steady < 2; ) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const drawn = document.querySelector('[data-test-script-state="notRunning"] [data-testid="stElementContainer"]')
      && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
      && all("stHtml").every((part) => part.childNodes.length)
      && all("stDataFrame").every((table) => table.querySelector("canvas"))
      && all("stVegaLiteChart").every((chart) => chart.querySelector(".marks"));
    steady = drawn ? steady + 1 : 0;
  }
  return true;
}"""
_ENDS = (ForwardMsg.FINISHED_SUCCESSFULLY, ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY)


def _ends_a_run(frame):
    message = ForwardMsg.FromString(frame)
    return message.WhichOneof("type") == "script_finished" and message.script_finished in _ENDS


class Tab:
    """A browser tab that notes every request and script error."""

    def __init__(self, browser, link, width=1366, height=800, **options):
        self.page = browser.new_page(viewport={"width": width, "height": height}, **options)
        self.page.set_default_timeout(PATIENCE_MS)
        self.runs = 0
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._received))
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.load(link)

    def load(self, link):
        with self.changing() as page:
            page.goto(link)

    def _received(self, frame):
        self.runs += _ends_a_run(frame)

    @contextmanager
    def changing(self):
        """Wait for the run that the block sets off."""
        before, deadline = self.runs, time.monotonic() + PATIENCE_MS / 1000
        yield self.page
        while self.runs == before:
            assert time.monotonic() < deadline, "The page did not run."
            self.page.wait_for_timeout(5)
        self.page.wait_for_function(DRAWN)

    def open(self, path, **parameters):
        """Go as a link does, without loading Streamlit again. Pages stand still unless `follow` is given."""
        address = f"/{path}?{urlencode({'follow': False} | parameters, doseq=True)}"
        with self.changing() as page:
            page.evaluate(
                "to => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')) }", address
            )
        return self.text

    def click(self, text):
        with self.changing() as page:
            page.get_by_role("link", name=text, exact=True).first.click()

    def download(self, label, nth=0):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).nth(nth).click()
        return started.value.path().read_text(encoding="utf-8-sig")

    def rows(self, nth=0):
        table = self.page.locator(".os-table").nth(nth)
        return table.evaluate("t => [...t.querySelectorAll('tbody tr')].map(r => [...r.cells].map(c => c.textContent))")

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    @property
    def parameters(self):
        return parse_qs(urlsplit(self.page.url).query)

    @property
    def problems(self):
        shown = self.page.locator(".os-error, [data-testid=stException], [data-testid=stAlert]").all_inner_texts()
        return shown + self.errors

    @property
    def charts(self):
        return self.page.locator("[data-testid=stVegaLiteChart] .marks").count()

    def views(self, path, **parameters):
        """Open a page and then each of its tabs, and yield the name of each."""
        self.open(path, **parameters)
        tabs = self.page.get_by_test_id("stButtonGroup").get_by_role("radio").all_inner_texts()
        yield f"{path} {tabs[:1]}"
        for name in tabs[1:]:
            self.open(path, **parameters | {"tab": name})
            yield f"{path} {name}"
