import csv
import io
import re
from base64 import b64decode

import lxml.etree
import lxml.html
import polars as pl
import pytest
from ostensive.dashboard.exhibit import Exhibit
from ostensive.dashboard.latex import to_latex
from ostensive.engine import OstensiveError
from scipy import stats

from tests.dashboard import studies
from tests.dashboard.studies import AWKWARD


def embedded(address):
    return b64decode(address.partition(",")[2]).decode("utf-8-sig")


def figure(report, title):
    [found] = report.xpath("//figure[.//h3=$title]", title=title)
    return found


def rows(exhibit):
    return list(csv.DictReader(io.StringIO(embedded(exhibit.find("footer/a").get("href")))))


def test_the_command_writes_charts_tests_method_and_tables(workspace, cli, tmp_path):
    workspace.append(studies.ferries())
    cli("report", "--to", tmp_path / "study.html", "--where", "user!=u14")
    report = lxml.html.parse(tmp_path / "study.html").getroot()
    expected = stats.ttest_rel([4 + n % 2 for n in range(14)], [1 + n % 3 for n in range(14)])
    tests = figure(report, "Tests of satisfaction")
    assert float(rows(tests)[0]["p"]) == pytest.approx(expected.pvalue)
    assert f"& {expected.statistic:.2f} & 13 &" in tests.findtext(".//pre")
    assert ">new<" in embedded(figure(report, "Mean satisfaction by condition").find("img").get("src"))
    assert len(report.xpath("//table")) == len(report.xpath("//pre")) == len(report.xpath("//a[@download]"))
    text = report.text_content()
    assert "user!=u14" in text and "Holm" in text and "Simulated study" not in text
    assert all(f"Table {number}." in text for number in range(2, 10))


def test_a_simulated_study_is_labelled_in_the_page_and_in_each_table_that_leaves_it(workspace, tmp_path):
    events = studies.session("trial", "s", "ferry", user="u", condition="c", rating=3)
    workspace.append([{**events[0], "type": "session_started", "simulated": True}, *events])
    report = lxml.html.parse(workspace.report(to=tmp_path / "r.html").file).getroot()
    assert "Simulated study" in report.find("body/div").text_content()
    assert all("Simulated study" in latex for latex in report.xpath("//pre/text()"))
    assert all(rows(each)[0]["simulated"] == "true" for each in report.xpath("//figure[footer]"))


def test_logged_text_appears_as_typed_and_does_nothing(workspace, browser, tmp_path):
    workspace.append(studies.awkward(AWKWARD[0]))
    path = tmp_path / "report.html"
    workspace.report(to=path)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert page.locator("h1").inner_text() == AWKWARD[0]
    assert page.locator("table").first.locator("td:first-child").all_inner_texts() == sorted(AWKWARD)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.src.startsWith('data:'))")
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    report = lxml.html.parse(path).getroot()
    cells = [
        cell
        for href in report.xpath("//a[@download]/@href")
        for row in csv.reader(io.StringIO(embedded(href)))
        for cell in row
    ]
    assert f"'{AWKWARD[4]}" in cells and not any(cell.startswith("=") for cell in cells)
    drawn = [lxml.etree.fromstring(embedded(source)) for source in report.xpath("//img/@src")]
    assert AWKWARD[4] in {text for picture in drawn for text in picture.itertext()}
    assert not any(re.search(r"\\input\{|\\frac\{", latex) for latex in report.xpath("//pre/text()"))


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"50% of $x_1 & #2 {a}", r"50\% of \$x\_1 \& \#2 \{a\}"),
        ("\\input{a}\n\n^^5c~", r"\textbackslash{}input\{a\} \textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("[1] a--b <c>", r"{[}1] a-{}-{}b \textless{}c\textgreater{}"),
    ],
)
def test_latex_prints_text_as_typed(text, latex):
    table = to_latex(Exhibit("T", pl.DataFrame({"query": [text], "searches": [1200]})), simulated=False)
    assert f"{{lr}}\n\\toprule\nQuery & Searches \\\\\n\\midrule\n{latex} & 1,200 \\\\\n" in table


def test_a_report_that_cannot_be_made_says_why_and_overwrites_nothing(workspace, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(OstensiveError, match="no sessions"):
        workspace.report(to=path)
    workspace.append(studies.ferries())
    for options, message in [
        ({"where": "condition=other"}, "No session matches"),
        ({"measure": "satisfction"}, "Did you mean 'satisfaction'"),
        ({"to": tmp_path / "log.jsonl"}, "ending in .html"),
    ]:
        with pytest.raises(OstensiveError, match=message):
            workspace.report(**{"to": path} | options)
    assert path.read_text() == "earlier"


def test_a_service_without_conditions_or_clicks_is_reported_as_it_is(workspace, tmp_path):
    about = {"session_id": "s", "timestamp": 1, "user_id": "u", "attributes": {"source": "web"}}
    query = {"type": "query", "text": "ferry", "results": ["a"], **about}
    workspace.append([query, {"type": "rating", "item": "satisfaction", "value": 4, **about}])

    def report(**options):
        return lxml.html.parse(workspace.report(to=tmp_path / "r.html", **options).file).getroot()

    whole = report()
    assert float(rows(figure(whole, "Mean satisfaction by condition"))[0]["mean"]) == 4
    assert "No clicks with a rank were logged" in figure(whole, "Clicks by rank").text_content()
    for by, group in (("user_id", "u"), ("source", "web")):
        kept = figure(report(by=by), "Terms kept, by where they came from")
        assert kept.xpath(".//td/text()")[:2] == [group, "initial"]
