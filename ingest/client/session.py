"""One session's events, each as a method named after its type."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .client import Client


def new_id() -> str:
    return os.urandom(16).hex()


@dataclass
class Session:
    """Holds no connection, so a web application can make one for each request from the session's id."""

    client: "Client"
    id: str
    fields: dict[str, Any]

    def log(self, kind: str, /, **fields: Any) -> None:
        """Any type of event."""
        self.client.log({"type": kind, "session_id": self.id} | self.fields | fields)

    def query(self, text: str, results: Iterable[Any] | None = None, **fields: Any) -> str:
        """Returns the `query_id`, which later events may give to say which search they belong to."""
        return self._search("query", text=text, results=results, **fields)

    def feedback(self, text: str | None = None, results: Iterable[Any] | None = None, **fields: Any) -> str:
        return self._search("feedback", text=text, results=results, **fields)

    def _search(self, kind: str, query_id: str | None = None, **fields: Any) -> str:
        query_id = query_id or new_id()
        self.log(kind, query_id=query_id, **fields)
        return query_id

    def click(self, doc_id: Any, rank: int | None = None, **fields: Any) -> None:
        self.log("click", doc_id=doc_id, rank=rank, **fields)

    def view(self, doc_id: Any, dwell_ms: float | None = None, **fields: Any) -> None:
        self.log("view", doc_id=doc_id, dwell_ms=dwell_ms, **fields)

    def judgement(self, doc_id: Any, grade: float, **fields: Any) -> None:
        self.log("judgement", doc_id=doc_id, grade=grade, **fields)

    def document(self, doc_id: Any, text: str, **fields: Any) -> None:
        """A document's text as this session saw it, such as a snippet."""
        self.log("document", doc_id=doc_id, text=text, **fields)

    def term_added(self, term: str, source: str = "user", **fields: Any) -> None:
        self.log("term_added", term=term, source=source, **fields)

    def term_removed(self, term: str, **fields: Any) -> None:
        self.log("term_removed", term=term, **fields)

    def rating(self, item: str, value: float, **fields: Any) -> None:
        self.log("rating", item=item, value=value, **fields)

    def end(self, **fields: Any) -> None:
        self.log("session_ended", **fields)

    def terms(self, **options: Any) -> list[dict[str, Any]]:
        """See `Client.terms`."""
        return self.client.terms(
            self.id, **({"study": self.fields["study"]} if "study" in self.fields else {}) | options
        )
