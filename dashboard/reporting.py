"""The operation that writes a study's report."""

from pathlib import Path
from typing import Annotated

from ..engine import OstensiveError, Workspace
from ..engine.given import several
from ..engine.operations.base import Study, operation
from ..engine.results import Result


class ReportOperations(Workspace):
    @operation(local=True)
    def report(
        self,
        *,
        to: Annotated[Path | str, "The HTML file to write."] = "report.html",
        study: Study = None,
        by: Annotated[str | None, "What to compare. By default conditions, or tasks if there are none."] = None,
        measure: Annotated[list[str] | None, "A measure to test. By default, every rating."] = None,
        where: Annotated[list[str] | None, "Only sessions that match, such as 'satisfaction>=4'."] = None,
    ) -> Result:
        """Write a study's report as one HTML file: charts, tests and method, with every table as LaTeX and CSV."""
        from .report import report_of
        from .selection import Selection

        path = Path(to).expanduser()
        if path.suffix.lower() not in (".html", ".htm"):
            raise OstensiveError(f"A report is a web page, so --to needs a file ending in .html, not {path.name!r}.")
        facets = self.facets(study=study)
        view = Selection(self, facets.study, several(where), by or facets.default_by, facets)
        path.write_text(report_of(view, several(measure)), encoding="utf-8")
        return Result(study=view.study, simulated=facets.simulated, file=str(path))
