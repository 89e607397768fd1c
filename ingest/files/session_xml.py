"""The session XML of the TREC Session Track, and THUIR's extension of it with ratings."""

import html
import math
import re
from collections.abc import Iterator
from typing import Any

from ...engine.intake.batch import Batch, Records, Unreadable
from . import Format
from .reading.markup import Element, elements
from .reading.sources import Source

RECORDS_AT_ONCE = 20_000
_EVENTS_IN_A_STEP, _EVENTS_IN_A_CLICK = 10_000, 4
_PARTS = ("topic", "interaction", "currentquery", "satisfaction")
_DAY = 86_400
_ID_TAGS = ("clueweb12id", "clueweb09id", "id", "docno", "docid", "url")


def recognises(source: Source) -> bool:
    return source.kind == "xml" and bool(re.search(r"<(\w+:)?(session|sessiontrack\w*|search_logs)[\s>/]", source.head))


def read(source: Source) -> Iterator[Batch]:
    items: list[object] = []
    lines: list[int] = []
    documents: dict[str, int | None] = {}
    try:
        for element in elements(source, "session"):
            source.left_out.update(f"<{each.tag}> in a session" for each in element if each.tag not in _PARTS)
            for line, item in _Session(element, documents).records:
                lines.append(line)
                items.append(item)
            if len(items) >= RECORDS_AT_ONCE:
                yield Records(items, source.name, lines)
                items, lines = [], []
    except Exception:
        if items:
            yield Records(items, source.name, lines)
        raise
    for doc_id, line in documents.items():
        if line is not None:  # It was shown, but never with any text.
            lines.append(line)
            items.append({"type": "document", "doc_id": doc_id, "if_absent": True})
    yield Records(items, source.name, lines)


def _text(parent: Element, tag: str) -> str:
    child = parent.find(tag)
    return "" if child is None else (("".join(child.itertext()) if len(child) else child.text) or "").strip()


def _seconds(text: str | None) -> float | None:
    """A time is in seconds or, in the track's 2011 log, the time of day."""
    try:
        parts = [float(part) for part in (text or "").replace(",", ".").split(":")[:4]]
    except ValueError:
        return None
    seconds = sum(part * 60**place for place, part in enumerate(reversed(parts)))
    return seconds if math.isfinite(seconds) else None


def _rank(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,9}\s*", text) else None


def _doc_id(result: Element) -> str | None:
    return next(filter(None, (_text(result, tag) for tag in _ID_TAGS)), None)


class _Session:
    """The records of one `<session>`, each with its line."""

    def __init__(self, session: Element, documents: dict[str, int | None]) -> None:
        """`documents` has those seen so far: None once one is in the collection, and until then its first line."""
        self.records: list[tuple[int, object]] = []
        topic = session.find("topic")
        self._shared = {
            "session_id": session.get("num", "").strip(),
            "user_id": session.get("userid", "").strip(),
            "task": None if topic is None else topic.get("num", "").strip(),
            "log_clock": "relative",
        }
        self._documents, self._seq = documents, 0
        self._seen: dict[str, tuple[str, str]] = {}
        self._shown: dict[int, str | None] = {}
        self._query_id: str | None = None
        self._ratings: dict[str | None, Element] = {}
        self._now = self._end = _seconds(session.get("starttime")) or 0.0
        # THUIR counts ranks from 0, and TREC from 1.
        self._shift = int(any(result.get("rank") == "0" for result in session.iter("result")))
        about = {} if topic is None else {"topic": _text(topic, "desc") or _text(topic, "title")}
        self._add(session, "session_started", attributes={key: text for key, text in about.items() if text})
        for number, step in enumerate(session.iterchildren("interaction", "currentquery"), 1):
            self._interaction(step, number)
        # A rating between two submissions of one query would keep replay from seeing them as one search.
        self._now = self._end
        self._skip_to(_EVENTS_IN_A_STEP)
        for query_id, rating in [*self._ratings.items(), *((None, each) for each in session.findall("satisfaction"))]:
            self._add(rating, "rating", item="satisfaction", value=rating.get("score"), query_id=query_id)

    def _add(self, element: Element, kind: str, **fields: Any) -> None:
        self._seq += 1
        # With ids, another log's session of the same number is a conflict, and is not silently merged with this one.
        place = {"timestamp": self._now, "seq": self._seq, "event_id": str(self._seq)}
        record = {"type": kind, **self._shared, **place, **fields}
        self.records.append((element.sourceline or 0, record))
        self._end = max(self._end, self._now)

    def _skip_to(self, multiple: int) -> None:
        """Keep the numbers of later events the same whether or not an earlier element is faulty."""
        self._seq += multiple - self._seq % multiple

    def _reject(self, element: Element, field: str, reason: str) -> None:
        from lxml import etree

        raw = etree.tostring(element, encoding="unicode", with_tail=False)
        self.records.append((element.sourceline or 0, Unreadable(raw, reason, field)))

    def _time(self, text: str) -> float | None:
        """A time of day starts again at midnight."""
        seconds = _seconds(text)
        if seconds is not None and text.count(":") == 2 and seconds < self._end - _DAY / 2:
            return seconds + _DAY
        return seconds

    def _start(self, element: Element) -> bool:
        """Move to the element's time. One that has none follows what came before."""
        given = element.get("starttime", "").strip()
        seconds = self._time(given)
        if seconds is None and given not in ("", "NA"):
            self._reject(element, "starttime", f"{given[:60]!r} should be a number of seconds")
            return False
        self._now = self._now if seconds is None else seconds
        return True

    def _interaction(self, step: Element, number: int) -> None:
        self._skip_to(_EVENTS_IN_A_STEP)
        if not self._start(step):
            return
        results = step.findall("results/result")
        ids = [_doc_id(result) for result in results]
        ranks = [_rank(result.get("rank")) for result in results]
        first_rank = 1 if not ranks or ranks[0] is None else ranks[0] + self._shift
        if step.get("type") == "page" and self._query_id:
            self._add(step, "page", query_id=self._query_id, results=ids, first_rank=first_rank)
        else:
            self._query_id, self._shown = f"{self._shared['session_id']}-{number}", {}
            logged = None if step.find("results") is None else ids
            self._add(step, "query", query_id=self._query_id, text=_text(step, "query"), results=logged)
        for place, (result, doc_id, rank) in enumerate(zip(results, ids, ranks, strict=True)):
            self._shown[first_rank + place if rank is None else rank + self._shift] = doc_id
            if doc_id:
                self._snippet(result, doc_id)
        for click in step.iterfind("clicked/click"):
            self._click(click)
        if (rating := step.find("query_satisfaction")) is not None:
            self._ratings[self._query_id] = rating

    def _snippet(self, result: Element, doc_id: str) -> None:
        # The text was taken from web pages with its entities, and escaped again.
        title, text = (html.unescape(_text(result, tag)).strip() for tag in ("title", "snippet"))
        self._documents.setdefault(doc_id, result.sourceline or 0)
        if not (title or text) or self._seen.get(doc_id) == (title, text):
            return
        self._seen[doc_id] = (title, text)
        self._add(result, "document", doc_id=doc_id, title=title, text=text)
        if self._documents[doc_id] is not None:
            self._documents[doc_id] = None
            document = {"type": "document", "doc_id": doc_id, "title": title, "text": text, "if_absent": True}
            self.records.append((result.sourceline or 0, document | {"attributes": _url(result)}))

    def _click(self, click: Element) -> None:
        self._skip_to(_EVENTS_IN_A_CLICK)
        rank = _rank(_text(click, "rank"))
        rank = None if rank is None else rank + self._shift
        doc_id = _doc_id(click) or self._shown.get(rank or 0)
        if not doc_id:
            self._reject(click, "rank", f"{_text(click, 'rank')[:60]!r} is not the rank of a result that was shown")
            return
        if not self._start(click):
            return
        about = {"doc_id": doc_id, "query_id": self._query_id}
        self._add(click, "click", rank=rank, **about)
        end = self._time(click.get("endtime", ""))
        if end is not None and end >= self._now:
            self._add(click, "view", dwell_ms=round((end - self._now) * 1000, 3), **about)
            self._now = end
        if (usefulness := click.find("annotation")) is not None:
            self._add(usefulness, "judgement", grade=usefulness.get("score"), min_grade=1, max_grade=4, **about)


def _url(result: Element) -> dict[str, str] | None:
    return {"url": url} if (url := _text(result, "url")) else None


FORMAT = Format("session-xml", recognises, read)
