"""Every record that the log accepts."""

import operator
from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, model_validator

from .values import Choice, Count, Duration, Flag, Id, Ids, JsonObject, Kind, Number, QueryText, Rank, Text, Time

COMPARISONS = {"below": operator.lt, "at most": operator.le, "at least": operator.ge}

Language = Literal[
    "arabic", "armenian", "basque", "catalan", "chinese", "czech", "danish", "dutch", "english", "esperanto",
    "estonian", "finnish", "french", "german", "greek", "hindi", "hungarian", "indonesian", "irish", "italian",
    "lithuanian", "none", "norwegian", "persian", "polish", "portuguese", "romanian", "russian", "spanish", "swedish",
    "turkish",
]  # fmt: skip


class Record(BaseModel):
    """What every record may carry."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    # Rules between fields are data, so that the bulk check applies the same ones.
    one_of: ClassVar[tuple[str, ...]] = ()
    ordered: ClassVar[tuple[tuple[str, str, str], ...]] = ()

    study: Id | None = None
    """The study that it belongs to; `default` unless the import or the key names another."""
    attributes: JsonObject | None = None
    """Any JSON object. Unknown fields are kept here too."""
    log_arrival: Count | None = None
    """Set by the store and carried by exports: the order of arrival."""
    log_writer: Id | None = None
    """Set by the store and carried by exports: the key that wrote it, or `import`."""

    @model_validator(mode="after")
    def _apply_rules(self) -> Self:
        values = self.__dict__
        if self.one_of and all(values[name] is None for name in self.one_of):
            raise ValueError(f"{self.one_of[0]}: is missing (give {' or '.join(self.one_of)})")
        for left, relation, right in self.ordered:
            if not COMPARISONS[relation](values[left], values[right]):
                raise ValueError(f"{left}: {values[left]:g} should be {relation} {right}, which is {values[right]:g}")
        return self


class InSession(Record):
    """What a record within a session may carry."""

    session_id: Id | None = None
    """The session, within its study."""
    client_id: Id | None = None
    """The browser or device. Without a `session_id`, the session is derived from it."""
    event_id: Id | None = None
    """Unique within the session. Without one, an id is derived from the content."""
    seq: Count | None = None
    """Orders events that have the same timestamp."""
    user_id: Id | None = None
    """The person, within the study."""
    condition: Id | None = None
    """The experimental condition."""
    task: Id | None = None
    """The search task or topic."""
    log_clock: Annotated[Literal["relative", "none"], Choice, Kind.CHOICE] | None = None
    """Set when the timestamp is not real: `relative` if only gaps between times are, `none` if only their order is."""


class Event(InSession):
    """Something that happened in a session."""

    one_of = ("session_id", "client_id")

    timestamp: Time
    """When it happened: ISO 8601, or seconds or milliseconds since 1970. UTC unless it names a zone."""


class QueryEvent(Event):
    query_id: Id | None = None
    """The search that it belongs to."""


class SessionBoundary(Event):
    collection: Id | None = None
    """The collection that was searched; by default the one named after the study."""
    simulated: Flag = False
    """No person was involved. The session is labelled as simulated wherever it is shown."""
    practice: Flag = False
    """A practice run, which stays out of the statistics."""


class SessionStarted(SessionBoundary):
    """A session began. Optional: any event opens its session."""

    type: Literal["session_started"] = "session_started"


class SessionEnded(SessionBoundary):
    """A session ended."""

    type: Literal["session_ended"] = "session_ended"


class Search(QueryEvent):
    results: Ids | None = None
    """Document ids in rank order. An empty list means no results; absent means not logged."""
    total_hits: Count | None = None
    """How many documents matched."""


class Query(Search):
    """The searcher ran a query."""

    type: Literal["query"] = "query"
    text: QueryText
    """The query as typed."""
    provisional: Flag = False
    """It is still being typed."""


class Feedback(Search):
    """A search was run with relevance feedback."""

    type: Literal["feedback"] = "feedback"
    text: QueryText | None = None
    """The query as the searcher sees it, which counts as a query's text does."""


class Page(QueryEvent):
    """A further page of results was shown."""

    type: Literal["page"] = "page"
    results: Ids
    """Document ids in rank order."""
    first_rank: Rank
    """The rank of the first of them, from 1."""


class DocumentEvent(QueryEvent):
    doc_id: Id
    """The document."""


class Placed(QueryEvent):
    ordinal: Count | None = None
    """The position as the application counts it. Without a `rank`, it counts from 0 if that application ever logs a 0,
    and otherwise from 1."""
    application: Id | None = None
    """The application that logged it."""


class Click(DocumentEvent, Placed):
    """A result was clicked."""

    type: Literal["click"] = "click"
    rank: Rank | None = None
    """Its rank, from 1."""


class View(DocumentEvent):
    """A document was opened and read."""

    type: Literal["view"] = "view"
    dwell_ms: Duration | None = None
    """Reading time in milliseconds."""


class Judgement(DocumentEvent):
    """The searcher graded a document. Its latest judgement stands."""

    ordered = (
        ("min_grade", "below", "max_grade"),
        ("grade", "at least", "min_grade"),
        ("grade", "at most", "max_grade"),
    )

    type: Literal["judgement"] = "judgement"
    grade: Number
    """The grade given."""
    min_grade: Number = 0.0
    """The lowest grade, which means not relevant."""
    max_grade: Number = 10.0
    """The highest grade."""


class JudgementWithdrawn(DocumentEvent):
    """The searcher took a judgement back."""

    type: Literal["judgement_withdrawn"] = "judgement_withdrawn"


class TermsSuggested(Event):
    """A list of expansion terms was shown."""

    type: Literal["terms_suggested"] = "terms_suggested"
    terms: Ids
    """The terms, in the order shown."""
    ranker: Id | None = None
    """The ranker that chose them."""
    basis: Id | None = None
    """The basis that came with the ranking, which reproduces it."""


class TermEvent(Event):
    term: Id
    """The term as written."""


class TermAdded(TermEvent):
    """A term was added to the query."""

    type: Literal["term_added"] = "term_added"
    source: Annotated[Literal["user", "suggestion", "system"], Choice, Kind.CHOICE] = "user"
    """Typed, picked from a list, or added automatically."""
    hidden: Flag = False
    """The searcher cannot see it."""


class TermRemoved(TermEvent):
    """A term was removed from the query."""

    type: Literal["term_removed"] = "term_removed"


class Rating(QueryEvent):
    """The searcher rated the session or, with a `query_id`, one query. The latest for each item stands."""

    type: Literal["rating"] = "rating"
    item: Id
    """What was rated, such as `satisfaction` or `term_usefulness`."""
    value: Number
    """The rating."""


class Custom(Placed):
    """Anything else that an app logs. It is kept and counted, and changes no state."""

    type: Literal["custom"] = "custom"
    name: Id
    """What happened, such as `impression` or `purchase`."""


class Document(InSession):
    """A document's text. With a `session_id`, the text as that session saw it, such as a snippet."""

    type: Literal["document"] = "document"
    doc_id: Id
    """The document."""
    title: Text | None = None
    """Its title, which is indexed with the text."""
    text: Text | None = None
    """Its text."""
    collection: Id | None = None
    """Its collection; by default the one named after the study."""
    timestamp: Time | None = None
    """When the session saw it. Without one it holds from the session's start."""
    if_absent: Flag = False
    """Add it only if the collection does not have this document yet."""


class Collection(Record):
    """How a collection's text is analysed from now on."""

    type: Literal["collection"] = "collection"
    collection: Id | None = None
    """The collection; by default the one named after the study."""
    language: Annotated[Language, Choice, Kind.CHOICE]
    """The language of its stop words and stemmer, or `none` for neither."""


class Tombstone(Record):
    """Left by `forget` and carried by exports, so that what was erased is not stored again."""

    type: Literal["tombstone"] = "tombstone"
    name: Id
    """A hash that stands for what was erased."""
    timestamp: Time | None = None
    """After erasure by date: the study's events before this time are not stored."""


AnyRecord = (
    SessionStarted | SessionEnded | Query | Page | Click | View | Judgement | JudgementWithdrawn | Feedback
    | TermsSuggested | TermAdded | TermRemoved | Rating | Custom | Document | Collection | Tombstone
)  # fmt: skip

RECORDS: dict[str, type[Record]] = {model.model_fields["type"].default: model for model in get_args(AnyRecord)}
