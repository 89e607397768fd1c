"""What an analyst does, in Chromium."""

import csv
import io
import json

import pytest
from ostensive.app import connect
from scipy import stats

from tests.dashboard import studies
from tests.dashboard.browsing import Tab
from tests.dashboard.studies import AWKWARD
from tests.dashboard.test_pages import PAGES
from tests.serving import Server

STUDY = AWKWARD[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("journeys")
    with connect(directory) as workspace:
        assert not workspace.append(studies.ferries() + studies.awkward(STUDY)).rejected
    with Server(directory) as running:
        yield running


@pytest.fixture(scope="module")
def tab(browser, server):
    opened = Tab(browser, f"{server.link}&follow=False")
    yield opened
    opened.page.close()


def close_filters(tab):
    for _ in ("the list of options", "the filters"):
        tab.page.mouse.click(1100, 20)
    tab.page.get_by_test_id("stPopoverBody").wait_for(state="hidden")


def test_from_a_preference_to_a_session_that_explains_it(tab):
    tab.open("", study="ferries")
    tab.click("satisfaction")
    expected = stats.ttest_rel([4 + n % 2 for n in range(15)], [1 + n % 3 for n in range(15)])
    assert "The groups differ. The mean of condition new is 2.47 above that of condition old" in tab.text
    [test] = csv.DictReader(io.StringIO(tab.download("Download CSV", -1)))
    assert float(test["p"]) == pytest.approx(expected.pvalue)
    tab.click("old")
    assert "15 sessions" in tab.text
    assert [row[-1] for row in tab.rows()] == ["3"] * 5 + ["2"] * 5 + ["1"] * 5
    tab.click("old-2")
    assert "After event 9 of 9" in tab.text
    with tab.changing() as page:
        page.go_back()
    assert "15 sessions" in tab.text


def test_the_slider_moves_through_time_and_a_link_reopens_the_moment(tab):
    tab.open("session", study="ferries", id="new-0", at=6)
    assert [row[0] for row in tab.rows(0)] == ["Night boats"]
    assert "island" not in [row[1] for row in tab.rows(1)]
    with tab.changing() as page:
        page.get_by_role("slider").press("ArrowRight")
    assert tab.parameters["at"] == ["7"]
    assert [row[0] for row in tab.rows(0)] == ["Night boats", "Island hopping"]
    tab.click("island")
    assert "“island” is number" in tab.text
    before = tab.text
    tab.load(tab.page.url)
    assert tab.text == before


def test_filters_carry_across_pages_and_can_be_removed(tab):
    tab.open("", study="ferries", where="satisfaction>=3")
    tab.page.get_by_role("button", name="Filter sessions").click()
    tab.page.get_by_role("combobox", name="Condition").click()
    with tab.changing() as page:
        page.get_by_role("option", name="old").click()
    close_filters(tab)
    with tab.changing() as page:
        page.get_by_test_id("stSidebar").get_by_role("link", name="Sessions").click()
    assert tab.parameters["condition"] == ["old"]
    assert "5 sessions" in tab.text.splitlines()
    tab.click("satisfaction>=3 ×")
    assert "15 sessions" in tab.text


def test_a_click_on_a_group_narrows_a_filter_that_allows_several(tab):
    tab.open("", study="ferries", condition=["old", "new"])
    tab.click("new")
    assert "15 sessions" in tab.text


def test_the_finder_pages_and_downloads_every_match(tab):
    tab.open("sessions", study="ferries")
    first = [row[0] for row in tab.rows()]
    tab.click("Next ›")
    assert len({*first, *(row[0] for row in tab.rows())}) == 30
    assert len(list(csv.DictReader(io.StringIO(tab.download("Download CSV"))))) == 30
    with tab.changing() as page:
        page.get_by_role("textbox", name="A query contains").fill("baltic")
        page.keyboard.press("Enter")
    assert sorted(row[0] for row in tab.rows()) == ["new-0", "old-0"]


@pytest.mark.parametrize(
    ("path", "parameters", "message"),
    [
        ("session", {"id": "new-99"}, "There is no session 'new-99'"),
        ("session", {"ranker": "rochio", "at": "soon"}, "Did you mean 'rocchio'"),
        ("behaviour", {"measure": "serches"}, "Did you mean 'searches'"),
        ("", {"where": "satisfction>3"}, "satisfaction"),
        ("", {"study": "feries"}, "Did you mean 'ferries'"),
    ],
)
def test_a_mistyped_link_is_explained(tab, path, parameters, message):
    tab.open(path, **{"study": "ferries"} | parameters)
    [problem] = tab.problems
    assert message in problem


def test_an_open_page_follows_new_events_and_rejections(tab, server):
    tab.open("arriving", follow=True)
    event = {"type": "query", "study": "live", "session_id": "s", "timestamp": "2026-03-01T10:00:00Z"}
    server.client().post("/api/v1/events", json=[event | {"text": AWKWARD[1]}, event | {"type": AWKWARD[0]}])
    tab.page.get_by_role("cell", name="live", exact=True).wait_for()
    assert AWKWARD[1] in tab.rows(-1)[0]
    tab.open("arriving", tab="Rejected records")
    [rejected] = tab.rows()
    assert "type" in rejected and json.loads(rejected[-1])["type"] == AWKWARD[0]


def test_an_uploaded_log_is_stored_and_its_bad_line_named(tab):
    lines = [*map(json.dumps, studies.session("uploaded", "s", "ferry", user="u", condition="c", rating=3)), "{oops"]
    tab.open("upload")
    file = {"name": "log.jsonl", "mimeType": "text/plain", "buffer": "\n".join(lines).encode()}
    with tab.page.expect_response(lambda response: "upload_file" in response.url):
        tab.page.locator("input[type=file]").first.set_input_files(file)
    with tab.changing() as page:
        page.get_by_role("button", name="Import").click()
    assert tab.page.locator(".os-figures dd").all_inner_texts() == ["9", "0", "1"]
    assert "log.jsonl" in tab.page.locator(".os-warning").inner_text()
    tab.click("Open uploaded")
    assert tab.rows()[0][:2] == ["c", "1"]


def test_logged_text_appears_as_typed_and_does_nothing(tab, server):
    def is_inert(view):
        assert not tab.problems, view
        assert not tab.page.locator(".katex, .os img, .os b b, [data-testid=stMain] strong").count(), view

    for path in PAGES:
        for view in tab.views(path, study=STUDY, id=AWKWARD[0]):
            is_inert(view)
    tab.open("satisfaction", study=STUDY)
    assert [row[0] for row in tab.rows()] == sorted(AWKWARD)
    assert "\n'=cmd" in tab.download("Download CSV") and "\n=cmd" not in tab.download("Download CSV")
    assert tab.page.get_by_role("combobox", name="Study").input_value() == STUDY
    for text in AWKWARD:
        tab.open("", study=STUDY)
        tab.click(text)
        assert f"condition: {text} ×" in tab.text and "3 sessions" in tab.text
        tab.click(text)
        assert tab.page.locator(".os-subject").all_inner_texts()[:3] == [text] * 3
        is_inert(text)
    tab.open("", study=STUDY, condition=AWKWARD)
    tab.page.get_by_role("button", name="Filter sessions").click()
    tab.page.get_by_role("combobox", name="Task").click()
    tab.page.get_by_role("option", name=AWKWARD[1]).wait_for()
    close_filters(tab)
    assert not [url for url in tab.requests if url.partition("?")[0].startswith(f"{server.url}/fetched")]
