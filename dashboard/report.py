"""A study as one HTML file that needs nothing else: no script, and no request."""

from base64 import b64encode
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple

import vl_convert

from ..engine import OstensiveError
from ..engine.notes import listening
from ..engine.results import Result
from .charts import Chart
from .columns import figures
from .exhibit import Exhibit
from .exhibits import comparison, health, overview, paper, retention
from .latex import to_latex
from .markup import filled, static
from .selection import Selection, beyond_the_label

_LOOK = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal", "gridColor": "#e8e8e8"},
    "legend": {"labelFontSize": 12},
}


class Section(NamedTuple):
    title: str
    exhibits: list[Exhibit]
    figures: list[tuple[str, str, str]] = []
    finding: str = ""
    warnings: list[str] = []
    method: str = ""


def report_of(view: Selection, measures: list[str]) -> str:
    notes: list[str] = []
    with listening(notes.append):
        sections = list(_sections(view, measures))
    headings = {each for section in sections for exhibit in section.exhibits for each in exhibit.headings.values()}
    return filled(
        "report.html",
        view=view,
        sections=sections,
        methods=dict.fromkeys(section.method for section in sections if section.method),
        columns=sorted({(each.label, each.help) for each in headings if each.help}),
        notes=beyond_the_label(notes),
        made=f"Ostensive {version('ostensive')} on {datetime.now(UTC):%Y-%m-%d}",
        style=static("parts.css") + static("report.css"),
        picture=lambda chart: _embedded("image/svg+xml", _drawn(chart).encode()),
        csv=lambda exhibit: _embedded("text/csv", exhibit.csv(view.facets.simulated)),
        latex=to_latex,
    )


def _sections(view: Selection, measures: list[str]) -> Iterator[Section]:
    totals = view.workspace.overview(by=view.by, **view.scope)
    if not totals.sessions:
        raise OstensiveError("No session matches the filters, so there is nothing to report.")
    days = [overview.activity(view, totals)] * (totals.days.height > 1)
    yield Section("The study", [overview.groups(view, totals), *days], figures(totals, overview.TOTALS))
    if not (measures or view.facets.ratings):
        yield Section("Ratings", [], finding="This study has no ratings.")
    for measure in measures or view.facets.ratings:
        yield _compared(view, view.workspace.compare(measure, by=view.grouping, **view.scope))
    rated = [comparison.correlates(view, "satisfaction")] if "satisfaction" in view.facets.ratings else []
    yield Section("Behaviour", [comparison.summary(view), *rated])
    kept = [retention.by_source(view), retention.survival(view), *retention.kept_and_dropped(view)]
    yield Section("Term retention", [*kept, retention.uptake(view), retention.reformulations(view)])
    checked = view.workspace.health(top=10, **view.scope)
    yield Section(
        "Search health", [health.ranks(checked), *health.queries(view, checked)], figures(checked, health.TOTALS)
    )
    tables = [exhibit for number in paper.NUMBERS for exhibit in paper.table(view, number)]
    yield Section("Tables for a paper", tables, method=paper.SOURCE)


def _compared(view: Selection, result: Result) -> Section:
    exhibits = [comparison.means(view, result), *comparison.tests(result), comparison.spread(view, result.measure)[0]]
    title = f"Comparing {result.measure}"
    return Section(title, exhibits, [], comparison.finding(result), result.warnings, result.method)


def _drawn(chart: Chart) -> str:
    size = {"width": 720, "autosize": {"type": "fit", "contains": "padding"}}
    spec = chart.spec | size | {"data": {"values": chart.data.fill_nan(None).to_dicts()}, "config": _LOOK}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
