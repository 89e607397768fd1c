"""The one definition of every record. Needs only Pydantic."""

from .records import RECORDS, Event, Record
from .validation import InvalidRecord, json_schema, parse_record

__all__ = ["RECORDS", "Event", "InvalidRecord", "Record", "json_schema", "parse_record"]
