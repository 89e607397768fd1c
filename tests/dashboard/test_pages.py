"""Every page and tab in Chromium: with an empty store, the demo and two real studies."""

import pytest
from ostensive.app import connect
from ostensive.app.demo.loading import DATA, STUDY, load_demo
from ostensive.dashboard.page import every_page

from tests.dashboard.browsing import Tab
from tests.needs import shared_data
from tests.serving import Server

PAGES = {"" if page is every_page()[0] else page.path: page for page in every_page()}
REAL = {"thuir": ("thuir-2016", "search_logs.xml"), "trec": ("trec-session-2013", "sessiontrack2013.xml")}


def test_an_empty_store_says_what_to_do_next(browser, tmp_path):
    with Server(tmp_path) as server:
        tab = Tab(browser, f"{server.link}&follow=False")
        for path, page in PAGES.items():
            text = tab.open(path)
            assert page.title in text
            assert ("There are no sessions yet" in text) == (page.about != "store")
            assert not tab.problems
        assert "No events yet" in tab.open("arriving")
        tab.page.close()


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    load_demo(directory)
    with Server(directory) as server, connect(directory) as workspace:
        tab = Tab(browser, f"{server.link}&follow=False")
        yield server, workspace, tab
        tab.page.close()


@pytest.mark.parametrize("study", [STUDY, *REAL])
def test_every_page_shows_the_study(served, study):
    server, workspace, tab = served
    if study in REAL:
        folder, file = REAL[study]
        workspace.import_files(shared_data(folder) / file, study=study)
    charts = {}
    for path, page in PAGES.items():
        for view in tab.views(path, study=study):
            assert not tab.problems, view
            assert ("Simulated study" in tab.text) == (study == STUDY and page.about != "store"), view
            assert tab.page.get_by_role("button", name="Download CSV").count() >= tab.page.locator(".os-table").count()
            charts[path] = charts.get(path, 0) + tab.charts
    assert all(charts[path] for path in ("", "behaviour", "retention", "search-health"))
    assert bool(charts["satisfaction"]) == (study != "trec")
    assert ("This study has no ratings" in tab.open("satisfaction", study=study)) == (study == "trec")

    sessions = workspace.sessions(study=study)
    assert f"{sessions.height:,} sessions" in tab.open("sessions", study=study)
    busiest = sessions.sort("clicks")["session_id"][-1]
    tab.open("session", study=study, id=busiest)
    for place, ranker in ((-2, "f4po"), (-1, "f4")):
        terms = workspace.terms(busiest, ranker=ranker, study=study)["term"].to_list()
        assert terms and [row[1] for row in tab.rows(place)] == terms

    tab.open("what-if", study=study, ranker=["f4po", "rocchio"])
    with tab.changing() as page:
        page.get_by_role("button", name="Replay").click()
    hits = workspace.whatif(study=study, ranker=["f4po", "rocchio"]).hits
    assert [row[3] for row in tab.rows()] == [f"{share:.1%}" for share in hits["hit_at_10"]]
    assert not tab.problems
    assert not [url for url in tab.requests if not url.startswith((server.url, "data:", "blob:"))]


def test_what_if_measures_retrieval_against_uploaded_qrels(served):
    _, workspace, tab = served
    tab.open("what-if", study=STUDY, ranker="f4")
    tab.page.get_by_role("button", name="Judgements").click()
    with tab.changing() as page:
        page.locator("input[type=file]").set_input_files(DATA / "qrels.txt")
    tab.page.mouse.click(1100, 20)
    with tab.changing() as page:
        page.get_by_role("button", name="Replay").click()
    means = workspace.whatif(study=STUDY, ranker=["f4"], qrels=DATA / "qrels.txt").retrieval["mean"]
    cells = set(tab.page.locator(".os-table td").all_text_contents())
    assert len(means) and {f"{mean:.3f}" for mean in means} <= cells
    assert not tab.problems
