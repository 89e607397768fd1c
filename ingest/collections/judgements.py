"""Files of topics, qrels and runs, as frames."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from ...engine.notes import note
from ..files.reading.sources import Source
from .columns import DOC_ID, TOPIC
from .listings import cells_of, complete, is_table, lines_of, read_listing, table_of
from .tagged import entries, is_smart, opening, plain, smart_records, taken_out, unpadded

_TOPIC_COLUMNS = {
    "topic": (*TOPIC, "_id", "num", "number"),
    "query": ("query", "title", "text", "question"),
    "description": ("description", "desc", "narrative"),
}
_QRELS_COLUMNS = {
    "topic": (*TOPIC, "query"),
    "doc_id": DOC_ID,
    "grade": ("grade", "relevance", "rel", "label", "score"),
}
_RUN_COLUMNS = {"topic": (*TOPIC, "query"), "doc_id": DOC_ID, "score": ("score",)}
_TELLING_TOPICS = 10
_TOP = opening("top|topic")
_LABEL = re.compile(r"(?i)^(number|topic|description):\s*")


def read_topics(file: Any, encoding: str | None = None) -> pl.DataFrame:
    """`topic`, `query` and `description`. A frame is passed through."""
    return read_listing(file, encoding, "topics", _topics)


def read_qrels(file: Any, encoding: str | None = None) -> pl.DataFrame:
    """`topic`, `doc_id` and `grade`, where higher is better and above 0 is relevant. A frame is passed through."""
    return read_listing(file, encoding, "judgements", _qrels)


def read_run(file: Any, encoding: str | None = None) -> pl.DataFrame:
    """`topic`, `doc_id` and `score`. A frame is passed through."""
    return read_listing(file, encoding, "results", _run)


def aligned(topics: pl.DataFrame, qrels: pl.DataFrame) -> pl.DataFrame:
    """The topics with the ids that the qrels use for them."""
    if "topic" not in topics.columns or "topic" not in qrels.columns:
        return topics
    judged = _spellings(qrels)
    given = topics["topic"].cast(pl.String).fill_null("").to_list()
    names, places = list(map(unpadded, given)), [str(place) for place in range(1, topics.height + 1)]
    ascending = all(map(str.isdecimal, names)) and names == sorted(set(names), key=lambda name: (len(name), name))
    if set(judged) == set(places) and names != places and ascending and names[0] == "1":
        note("The topics' ids have gaps and the qrels' do not, as in Cranfield, so topics are numbered by position.")
        names = places
    return topics.with_columns(topic=pl.Series(map(judged.get, names, given), dtype=pl.String))


def aligned_run(run: pl.DataFrame, qrels: pl.DataFrame) -> pl.DataFrame:
    """The run with the ids that the qrels use for its topics."""
    if "topic" not in run.columns or "topic" not in qrels.columns:
        return run
    judged, given = _spellings(qrels), run["topic"].cast(pl.String)
    names = {name: judged.get(unpadded(name), name) for name in given.drop_nulls().unique()}
    return run.with_columns(topic=given.replace(names))


def _spellings(qrels: pl.DataFrame) -> dict[str, str]:
    return {unpadded(name): name for name in qrels["topic"].cast(pl.String).drop_nulls().unique()}


def _topics(source: Source) -> pl.DataFrame:
    schema = {"line": pl.Int64, **dict.fromkeys(_TOPIC_COLUMNS, pl.String)}
    if is_smart(source):
        found = [(line, name, fields.get("W") or fields.get("T"), None) for line, name, fields in smart_records(source)]
        frame = pl.DataFrame(found, schema, orient="row")
    elif source.kind == "xml":
        frame = pl.DataFrame(list(_trec_topics(source)), schema, orient="row")
    elif is_table(source, _TOPIC_COLUMNS):
        frame = table_of(source, _TOPIC_COLUMNS, optional=("description",))
    else:
        parts = pl.col("text").str.extract_groups(r"^(?<topic>[^\s:,;]+)(?:[\s:,;]+(?<query>.*))?$")
        frame = lines_of(source).select("line", parts.struct.unnest(), description=pl.lit(None, pl.String))
    return complete(source, frame, ("topic", "query"))


def _trec_topics(source: Source) -> Iterator[tuple[int, str, str, str | None]]:
    for line, text in entries(source, _TOP):
        number, title, description = (
            _LABEL.sub("", plain(taken_out(text, tag)[0])) for tag in ("num", "title|query", "desc|description")
        )
        attribute = re.match(r"""<[^<>]*\b(?:number|num|id)\s*=\s*["']([^"']*)""", text)
        yield line, attribute[1] if attribute else number, title or description, description or None


def _qrels(source: Source) -> pl.DataFrame:
    if is_table(source, _QRELS_COLUMNS):
        frame = table_of(source, _QRELS_COLUMNS)
        return complete(source, frame, ("topic", "doc_id"), "grade")
    layouts = {
        2: {"topic": 0, "doc_id": 1},
        3: {"topic": 0, "doc_id": 1, "grade": 2},
        4: {"topic": 0, "doc_id": 2, "grade": 3},
    }
    frame, cells = cells_of(source, layouts, "topic, iteration, document and grade (or only topic, document and grade)")
    # CACM and CISI list relevant pairs, followed by two zeros.
    if cells.list.slice(2).list.join(" ").str.contains(r"^(0 0(\.0+)?)?$").all():
        documents = cells.list.get(1).str.replace(r"^0+([0-9]+)$", "$1")
        frame = frame.with_columns(doc_id=documents if "grade" in frame.columns else "doc_id", grade=pl.lit("1"))
    frame = complete(source, frame, (), "grade")
    if (cells.list.len() == 3).all() and _has_cranfield_codes(frame):
        note(f"{source.name} has Cranfield's codes, where 1 is best. 1 to 4 are read as grades 4 to 1, and -1 as 0.")
        frame = frame.with_columns(grade=pl.when(pl.col("grade") > 0).then(5 - pl.col("grade")).otherwise(0))
    return frame


def _has_cranfield_codes(qrels: pl.DataFrame) -> bool:
    """Codes from 1 to 4, and exactly one -1 in each of many topics."""
    marked = qrels.group_by("topic").agg((pl.col("grade") == -1).sum())["grade"]
    return set(qrels["grade"]) <= {-1, 1, 2, 3, 4} and set(marked) == {1} and len(marked) >= _TELLING_TOPICS


def _run(source: Source) -> pl.DataFrame:
    if is_table(source, _RUN_COLUMNS):
        frame = table_of(source, _RUN_COLUMNS)
    else:
        layouts = {6: {"topic": 0, "doc_id": 2, "score": 4}}
        frame, _ = cells_of(source, layouts, "topic, Q0, document, rank, score and the run's name")
    return complete(source, frame, ("topic", "doc_id"), "score")
