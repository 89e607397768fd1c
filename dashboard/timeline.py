"""A session's events, in words."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import polars as pl

from .columns import brief, plain
from .exhibit import Row

NEAR = 80
"""Events listed on each side of the present one."""
MOST_RESULTS = 30
LANES = {
    "Searches": ("query", "feedback", "page"),
    "Clicks": ("click", "view"),
    "Judgements": ("judgement", "judgement_withdrawn"),
    "Expansion": ("terms_suggested", "term_added", "term_removed"),
}
_LANE_OF = {kind: lane for lane, kinds in LANES.items() for kind in kinds}
_ADDED = {"suggestion": "Picked the suggestion", "system": "The system added"}


class Step(NamedTuple):
    n: int
    lane: str
    action: str
    subject: str
    detail: str
    results: list[str]
    first_rank: int
    time: str
    link: str


def near(events: pl.DataFrame, at: int) -> list[Row]:
    return events.slice(max(min(at - NEAR, events.height - 2 * NEAR), 0), 2 * NEAR).to_dicts()


def documents_in(events: list[Row]) -> list[str]:
    named = (doc_id for event in events for doc_id in (event.get("doc_id"), *_results(event)))
    return list(dict.fromkeys(filter(None, named)))


def steps(events: list[Row], first: Row, titles: Mapping[str, str], link: Callable[[int], str]) -> list[Step]:
    def titled(doc_id: str) -> str:
        return plain(titles.get(doc_id) or doc_id)

    def time(event: Row) -> str:
        minutes, seconds = divmod(int((event["timestamp"] - first["timestamp"]).total_seconds()), 60)
        return "" if event.get("log_clock") == "none" else f"{minutes}:{seconds:02}"

    return [
        Step(
            event["n"],
            _LANE_OF.get(event["type"], "Other"),
            *_told(event, titled),
            [titled(doc_id) for doc_id in _results(event)],
            event.get("first_rank") or 1,
            time(event),
            link(event["n"]),
        )
        for event in events
    ]


def _results(event: Row) -> list[str]:
    return (event.get("results") or [])[:MOST_RESULTS]


def _told(event: Row, titled: Callable[[str], str]) -> tuple[str, str, str]:
    """What was done, to what, and anything more."""
    match event["type"]:
        case "query" | "feedback" as kind:
            action = "Searched with feedback" if kind == "feedback" else "Searched" if event["is_search"] else "Typed"
            return action, event.get("text") or "", "no results" if event.get("results") == [] else ""
        case "page":
            return "Turned the page", "", f"from rank {event['first_rank']}"
        case "click":
            return "Clicked", titled(event["doc_id"]), f"at rank {rank}" if (rank := event.get("rank")) else ""
        case "view":
            dwell = event.get("dwell_ms")
            return (
                "Read",
                titled(event["doc_id"]),
                "" if dwell is None else f"for {dwell / 1000:,.0f}\u00a0s",
            )
        case "judgement":
            return "Judged", titled(event["doc_id"]), f"{brief(event['grade'])} of {brief(event['max_grade'])}"
        case "judgement_withdrawn":
            return "Withdrew the judgement of", titled(event["doc_id"]), ""
        case "terms_suggested":
            return "Was offered", plain(event["terms"]), f"by {ranker}" if (ranker := event.get("ranker")) else ""
        case "term_added":
            return _ADDED.get(event["source"], "Added"), event["term"], "hidden" if event.get("hidden") else ""
        case "term_removed":
            return "Removed", event["term"], ""
        case "rating":
            rated = "Rated a query's" if event.get("query_id") else "Rated"
            return rated, f"{event['item']}: {brief(event['value'])}", ""
        case kind:
            return kind.replace("_", " ").capitalize(), event.get("name") or "", ""
