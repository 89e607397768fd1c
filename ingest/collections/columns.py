"""Finding columns by the names that collections usually give them."""

from collections.abc import Iterable

from ..files.reading.rows import bare

DOC_ID = ("doc_id", "docno", "document_id", "corpus-id", "_id", "pid")
TITLE = ("title", "headline")
TEXT = ("text", "contents", "content", "body", "abstract", "passage")
TOPIC = ("topic", "topic_id", "query_id", "qid")


def named(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of these names, however it is spelt, in the order of the names."""
    return list(dict.fromkeys(column for name in names for column in columns if bare(column) == bare(name)))


def first_named(columns: Iterable[str], names: Iterable[str]) -> str | None:
    return next(iter(named(columns, names)), None)
