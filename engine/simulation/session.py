"""The search system's side of one simulated session: it runs searches and logs what happens."""

from collections.abc import Generator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ..feedback.scoring import Scored
from ..feedback.searching import added_by, reweighted
from ..text.queries import parse_query, spelling_of
from ..text.retrieval import search
from .design import Design
from .tasks import Task


class Advice(NamedTuple):
    """The ranker's view of a session as it stands in the log."""

    scored: Scored
    basis: str


Script = Generator[None, Advice, None]
"""A searcher's behaviour. It yields whenever it needs the ranker."""


class Session:
    def __init__(self, design: Design, task: Task, condition: str, user: str | None, start: datetime) -> None:
        self.design, self.task, self.condition = design, task, condition
        self.id = "-".join(filter(None, (user, task.name, condition)))
        self.events: list[dict[str, Any]] = []
        """Those not yet stored."""
        self.typed = parse_query(task.collection, task.query)
        self.added: list[int] = []
        self.pages: list[list[int]] = []
        self.grades: dict[int, int] = {}
        self._labels = {"session_id": self.id, "user_id": user, "condition": condition, "task": task.name}
        self._now, self._logged = start, 0
        self.log("session_started", collection=task.collection.index.collection, simulated=True)

    def log(self, kind: str, seconds: float = 0.0, **fields: Any) -> None:
        """Record an event, so many seconds after the last."""
        self._now += timedelta(milliseconds=round(1000 * seconds))
        self._logged += 1
        place = {"timestamp": self._now, "seq": self._logged, "event_id": str(self._logged), "log_clock": "relative"}
        self.events.append({"type": kind, **self._labels, **place, **fields})

    def about(self, row: int) -> dict[str, Any]:
        return {"doc_id": self.task.collection.index.doc_ids[row], "query_id": f"{self.id}-{len(self.pages)}"}

    def search(self, seconds: float, advice: Advice | None = None) -> list[int]:
        """Show the best documents that have not been shown yet."""
        collection, grades = self.task.collection, self.grades
        ranker = self.design.conditions[self.condition].ranker
        query = reweighted(self.typed, self.added, advice.scored, ranker) if advice else self.typed
        hits = search(
            collection,
            query,
            self.design.page,
            self.design.model,
            exclude=[row for page in self.pages for row in page],
            relevant=[row for row in grades if grades[row]],
            not_relevant=[row for row in grades if not grades[row]],
        )
        self.pages.append(hits.rows.tolist())
        self.log(
            "feedback" if advice else "query",
            seconds,
            text=None if advice else self.task.query,
            query_id=f"{self.id}-{len(self.pages)}",
            results=[collection.index.doc_ids[row] for row in self.pages[-1]],
            total_hits=hits.total,
        )
        return self.pages[-1]

    def judge(self, seconds: float, row: int, grade: int) -> None:
        self.grades[row] = grade
        self.log("judgement", seconds, grade=grade, **self.about(row))

    def expansion(self, advice: Advice) -> list[int]:
        """The terms that the policy would add."""
        return added_by(self.design.conditions[self.condition].policy, advice.scored)

    def add(self, seconds: float, term: int, source: str) -> None:
        if source == "user":
            self.typed[term] = 1.0
        else:
            self.added.append(term)
        self.log("term_added", seconds, term=spelling_of(self.task.collection, term), source=source)

    def remove(self, seconds: float, term: int) -> None:
        if self.typed.pop(term, None) is None:
            self.added.remove(term)
        self.log("term_removed", seconds, term=spelling_of(self.task.collection, term))
