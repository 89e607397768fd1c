"""What other logs call things, likeliest first, in lower case and without punctuation. Only drafts use these."""

_NAMES = {
    "session_id": "sessionid session sid sessid sessionno sessionnumber visitid",
    "user_id": "userid user uid participantid participant pid subjectid subject workerid anonid username",
    "condition": "condition cond variant treatment arm interface interfacetype system group",
    "task": "taskid task topicid topic",
    "timestamp": "timestamp eventtimestamp datetime eventtime time ts createdat querytime loggedat when date",
    "text": "query querytext querystring searchquery searchterm searchterms userquery keywords q text value",
    "query_id": "queryid qid searchid",
    "results": "results resultids docids hits serp",
    "doc_id": "docid documentid docno doc document resultid itemid clickurl url",
    "rank": "rank position pos itemrank resultrank",
    "dwell_ms": "dwellms durationms dwell dwelltime dwells duration",
    "grade": "grade relevance judgement judgment usefulness relevant rel",
    "term": "term word keyword",
    "terms": "terms suggestions",
    "item": "item question",
    "value": "value rating score answer satisfaction",
}
NAMES = {field: names.split() for field, names in _NAMES.items()}

KIND_COLUMNS = (
    "eventdetailsname",
    "event",
    "eventtype",
    "eventname",
    "type",
    "action",
    "actiontype",
    "actionname",
    "kind",
)

TYPE_WORDS = (
    ("session_started", "^(session|task)?(start|begin)(ed)?(session|task)?$"),
    ("session_ended", "^(session|task)?(end|finish)(ed)?(session|task)?$"),
    ("judgement_withdrawn", "unmark|unsave|withdraw"),
    ("judgement", "judg|mark|relevan|assess|grade"),
    ("rating", "rate|rating|satisf|questionnaire|survey"),
    ("terms_suggested", "suggest"),
    ("term_removed", "termremov|removeterm"),
    ("term_added", "termadd|addterm"),
    ("click", "click|open"),
    ("view", "view|read|dwell"),
    ("query", "^(?!.*(focus|blur|key|hover))(.*query|.*search)"),
)
