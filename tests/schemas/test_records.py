import subprocess
import sys

import jsonschema
import pytest
from ostensive.schemas import InvalidRecord, json_schema, parse_record

BASE = {"session_id": "s", "timestamp": "2024-01-01T00:00:00Z"}
JUDGEMENT = BASE | {"type": "judgement", "doc_id": "d", "grade": 3}


def nested(depth):
    value = {}
    for _ in range(depth):
        value = {"a": value}
    return value


@pytest.mark.parametrize(
    ("change", "field", "reason"),
    [
        ({"type": "judgemnt"}, "type", "did you mean 'judgement'"),
        ({"type": None}, "type", "is missing"),
        ({"session_id": ""}, "session_id", "give session_id or client_id"),
        ({"grade": 11}, "grade", "at most max_grade"),
        ({"min_grade": 10}, "min_grade", "below max_grade"),
        ({"grade": True}, "grade", "should be a number"),
        ({"grade": "high"}, "grade", "'high'"),
        ({"doc_id": "d" * 3000}, "doc_id", "at most 2048"),
        ({"timestamp": "soon"}, "timestamp", "'soon'"),
        ({"attributes": [1]}, "attributes", "JSON object"),
        ({"attributes": nested(100)}, "attributes", "nested deeper"),
        ({"attributes": {"page": 1}, "page": 2}, "attributes", "another value for 'page'"),
        ({"type": "page", "first_rank": 1, "results": ["a", None]}, "results", "item 2"),
    ],
)
def test_an_invalid_record_names_its_field_and_the_reason(change, field, reason):
    with pytest.raises(InvalidRecord) as caught:
        parse_record(JUDGEMENT | change)
    assert caught.value.field == field
    assert reason in caught.value.reason


def test_unknown_fields_are_kept_under_attributes():
    record = parse_record(JUDGEMENT | {"attributes": {"a": 1}, "device": "phone", "rank": 2, "blank": ""})
    assert record.model_dump()["attributes"] == {"a": 1, "device": "phone", "rank": 2}


def test_the_json_schema_agrees_on_plain_cases():
    validator = jsonschema.Draft202012Validator(json_schema())
    assert validator.is_valid(JUDGEMENT)
    assert not validator.is_valid(BASE | {"type": "judgement", "doc_id": "d"})


def test_schemas_need_only_pydantic():
    script = "import sys, ostensive.schemas; sys.exit(bool({'polars', 'duckdb', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
