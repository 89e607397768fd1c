"""The paper's search systems. The participant's condition, which the page never learns, decides which one runs."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from ...engine.feedback.known import Known
from ...engine.feedback.ranking import evidence_in, rank
from ...engine.feedback.search_requests import Plan, more_like, results_of, with_feedback
from ...engine.replay.codes import ENDED
from ...engine.replay.finding import as_of, event_count, find_session
from ...engine.replay.replay import Replay
from ...engine.store import Store
from ...engine.text.catalogue import current_documents, snapshot_of
from ...engine.text.queries import parse_query
from ...engine.text.retrieval import retrieval_model
from ...ingest.http.callers import Refused
from ...ingest.studies.assignments import Assignment

PAGE = 10
TITLE_WORDS = 14
Text = Annotated[str, Field(max_length=4_000)]


class Search(BaseModel):
    """The answer repeats it with `at` and `revision`, which give later pages and reloads the same ranking."""

    text: Text = ""
    improve: bool = False
    like: Text | None = None
    skip: Annotated[int, Field(ge=0, le=10_000)] = 0
    at: Annotated[int, Field(ge=0)] | None = None
    revision: Annotated[int, Field(ge=0)] | None = None


def open_session(store: Store, assignment: Assignment) -> Replay:
    study = assignment.participant.study.design.name
    replay = find_session(store, assignment.session_id, study, assignment.condition.question.columns)
    if assignment.seconds_left == 0 or ENDED in replay.kinds:
        raise Refused(409, "This task is over.")
    return replay


def prepare(store: Store, assignment: Assignment) -> dict[str, Any]:
    """Replay the session while the participant thinks. That is most of a search's work, and it is kept for the next."""
    evidence_in(open_session(store, assignment), assignment.condition.question)
    return {}


def _has_useful_documents(replay: Replay) -> bool:
    """As in the paper, only the slider is feedback. Opening a document is not."""
    rows = replay.marks.judged_row
    return bool((replay.degrees(rows[rows >= 0]) > 0).any())


def query_words(replay: Replay, sources: tuple[int, ...] = (), hidden: bool = False) -> list[str]:
    """The query's terms that are hidden, or else those that are visible and came from these sources."""
    episodes, words = replay.query_terms.episodes, replay.query_terms.words
    rows = zip(episodes.spelling, episodes.source, episodes.hidden, episodes.removed_row, strict=True)
    return [
        words[word]
        for word, source, is_hidden, removed in rows
        if removed < 0 and is_hidden == hidden and (hidden or source in sources)
    ]


def search(store: Store, assignment: Assignment, asked: Search) -> dict[str, Any]:
    condition, replay = assignment.condition, as_of(open_session(store, assignment), asked.at)
    if (asked.improve and condition.mode != "explicit") or (asked.like and not condition.more_like_this):
        raise Refused(403, "This search system does not offer that.")
    collection = snapshot_of(store, assignment.participant.study.design.collection, asked.revision)
    typed, is_hidden = parse_query(collection, asked.text), condition.mode == "hidden"
    uses_feedback = not asked.like and (asked.improve or is_hidden) and _has_useful_documents(replay)
    if uses_feedback:
        # Terms added earlier stay in the query, with only the weight that the present judgements give them.
        earlier = parse_query(collection, " ".join(query_words(replay, hidden=True))) if is_hidden else {}
        plan = with_feedback(store, collection, dict.fromkeys(earlier, 0.0) | typed, replay, condition.question)
    else:
        plan = more_like(collection, {}, [asked.like]) if asked.like else Plan(collection, typed)
    found = results_of(store, plan, retrieval_model.parse(condition.model), PAGE, asked.skip, [])
    results = found.results["rank", "doc_id", "title"].rows(named=True)
    if untitled := [each for each in results if not each["title"]]:
        texts = current_documents(store, found.collection, [each["doc_id"] for each in untitled], None)["text"]
        for result, text in zip(untitled, texts, strict=True):
            result["title"] = title_from(text, result["doc_id"])
    return {
        "search": asked.model_dump(exclude_none=True) | {"at": event_count(replay), "revision": found.revision},
        "type": "feedback" if uses_feedback or asked.like else "query",
        "added": found.added if uses_feedback else [],
        "total_hits": found.total_hits,
        "results": results,
    }


def title_from(text: str | None, doc_id: str) -> str:
    words = (text or "")[:300].split()
    return " ".join(words[:TITLE_WORDS]) + " …" * (len(words) > TITLE_WORDS) or doc_id


def suggestions(store: Store, assignment: Assignment) -> dict[str, Any]:
    replay = open_session(store, assignment)
    if assignment.condition.mode != "interactive":
        raise Refused(403, "This search system does not offer that.")
    if not _has_useful_documents(replay):
        return {"terms": []}
    ranking = rank(replay, assignment.condition.question, Known(store))
    return {"terms": list(ranking.terms["term"]), "basis": ranking.about["basis"][0]}
