"""Small made-up logs in each format."""

import json

CSV = """type,session_id,timestamp,user_id,text,doc_id,grade,dwell_ms,results
query,007,2026-03-02T09:00:05Z,anna,crème brûlée,,,,"[""d1"",""d2""]"
view,007,2026-03-02T09:00:19Z,anna,,d1,,12500.5,
judgement,007,2026-03-02T09:00:58Z,anna,,d1,7.5,,
query,008,2026-03-14T19:01:30Z,bert,"rusty chain, bike",,,,
"""
RECORDS = [
    {"type": "query", "session_id": "007", "timestamp": "2026-03-02T09:00:05Z", "user_id": "anna",
     "text": "crème brûlée", "results": ["d1", "d2"]},
    {"type": "view", "session_id": "007", "timestamp": "2026-03-02T09:00:19Z", "user_id": "anna", "doc_id": "d1",
     "dwell_ms": 12500.5},
    {"type": "judgement", "session_id": "007", "timestamp": "2026-03-02T09:00:58Z", "user_id": "anna", "doc_id": "d1",
     "grade": 7.5},
    {"type": "query", "session_id": "008", "timestamp": "2026-03-14T19:01:30Z", "user_id": "bert",
     "text": "rusty chain, bike"},
]  # fmt: skip
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)

XML = """<?xml version="1.0" encoding="utf8"?>
<search_logs>
  <session num="1" starttime="0" userid="7">
    <topic num="3"><desc>Bake bread at home</desc></topic>
    <interaction num="1" starttime="1.5" type="reformulate">
      <query>café bread</query>
      <results>
        <result rank="0"><url>a.test</url><id>a</id><title>Salt &amp;amp; rye</title><snippet>Dense</snippet></result>
        <result rank="1"><url>b.example</url><id>b</id><title>Starter</title><snippet>Feed it daily</snippet></result>
      </results>
      <clicked>
        <click num="1" starttime="8.5" endtime="38.25"><rank>1</rank><docno>b</docno><annotation score="3"/></click>
      </clicked>
      <query_satisfaction score="4"/>
    </interaction>
    <interaction num="2" starttime="40" type="page">
      <query>café bread</query>
      <results>
        <result rank="2"><url>b.example</url><id>b</id><title>Starter</title><snippet>Feed it daily</snippet></result>
        <result rank="3"><url>a.example</url><id>a</id><title>Salt &amp;amp; rye</title><snippet>Dark</snippet></result>
      </results>
      <query_satisfaction score="4"/>
    </interaction>
    <satisfaction score="5"/>
  </session>
</search_logs>
"""


def _logui(second, kind, details, **more):
    return {
        "eventType": kind,
        "eventDetails": details,
        "sessionID": "s1",
        "timestamps": {
            "eventTimestamp": f"2026-03-02T09:00:{second:02}.000Z",
            "sinceSessionStartMillis": second * 1000,
        },
        "applicationSpecificData": {"userID": "u1", "condition": "wide"},
        **more,
    }


LOGUI = json.dumps(
    [
        _logui(9, "interactionEvent", {"type": "click", "name": "RESULT_CLICK"},
               metadata=[{"name": "docid", "value": "d4"}, {"name": "rank", "value": "2"}]),
        _logui(0, "statusEvent", {"type": "started"}),
        _logui(5, "interactionEvent",
               {"type": "submit", "name": "QUERY_SUBMITTED", "submissionValues": [{"name": "query", "value": "owls"}]},
               metadata=[]),
    ],
    indent=1,
)  # fmt: skip
