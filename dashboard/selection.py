"""The sessions that a page or a report is about."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..engine import Workspace
from ..engine.results import Result
from .exhibit import Row


def equal(field: str, value: Any) -> str:
    """A filter that holds whatever characters the value has. None means that the session has no such value."""
    return f"{field}={'' if value is None else json.dumps(value, ensure_ascii=False, default=str)}"


def beyond_the_label(notes: list[str]) -> list[str]:
    """The engine's notes, once each, without the one that the label on a simulated study already gives."""
    return [note for note in dict.fromkeys(notes) if note != "These sessions are simulated."]


@dataclass(frozen=True)
class Selection:
    workspace: Workspace
    study: str
    where: list[str]
    by: str
    facets: Result
    """What the study has: its conditions, tasks, ratings and dates."""
    link: Callable[..., str | None] = lambda *_, **__: None
    """From a page's path, and `narrowed` fields or other parameters, to its address. A report has none."""

    @property
    def scope(self) -> dict[str, Any]:
        """The arguments that confine an operation to these sessions."""
        return {"study": self.study, "where": self.where}

    @property
    def grouping(self) -> str | None:
        """What to compare by. None where a study has neither conditions nor tasks, so that it is one group."""
        return None if self.by == "condition" and not (self.facets.conditions or self.facets.tasks) else self.by

    @cached_property
    def measures(self) -> dict[str, Row]:
        return {row["measure"]: row for row in self.workspace.measures(study=self.study).to_dicts()}

    def sessions_with(self, field: str, column: str | None = None, **more: Any) -> Callable[[Row], str | None]:
        """For an exhibit's `links`: from a row to the sessions whose `field` has the value in its `column`."""
        return lambda row: self.link("sessions", narrowed={field: row[column or field]}, **more)
