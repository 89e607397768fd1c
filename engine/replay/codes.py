"""The integer codes that the replay loops use."""

TYPES = (
    "query", "feedback", "page", "click", "view", "judgement", "judgement_withdrawn", "term_added", "term_removed",
    "rating", "terms_suggested", "custom", "session_started", "session_ended", "document",
)  # fmt: skip
(
    QUERY, FEEDBACK, PAGE, CLICK, VIEW, JUDGEMENT, WITHDRAWN, TERM_ADDED, TERM_REMOVED,
    RATING, SUGGESTED, CUSTOM, STARTED, ENDED, SNIPPET,
) = range(len(TYPES))  # fmt: skip
# Everything up to here is the searcher's doing. What follows is the system's, and does not interrupt typing.
LAST_INTERACTION = RATING

SOURCES = ("initial", "user", "suggestion", "system")
INITIAL, USER, SUGGESTION, SYSTEM = range(len(SOURCES))
