"""Files of topics, qrels and runs, as frames."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from ...engine.errors import OstensiveError
from ...engine.notes import note
from ..files.reading.lines import blocks, decoded
from ..files.reading.opening import open_sources
from ..files.reading.sources import Settings, Source
from ..files.reading.tables import read_table
from .columns import DOC_ID, TOPIC, first_named, named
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
_TOP = opening("top|topic")
_LABEL = re.compile(r"(?i)^(number|topic|description):\s*")


def read_topics(file: Any, encoding: str | None = None) -> pl.DataFrame:
    """`topic`, `query` and `description`. A frame is passed through."""
    return _read(file, encoding, "topics", _topics)


def read_qrels(file: Any, encoding: str | None = None) -> pl.DataFrame:
    """`topic`, `doc_id` and `grade`, where higher is better and above 0 is relevant. A frame is passed through."""
    return _read(file, encoding, "judgements", _qrels)


def read_run(file: Any, encoding: str | None = None) -> pl.DataFrame:
    """`topic`, `doc_id` and `score`. A frame is passed through."""
    return _read(file, encoding, "results", _run)


def _read(file: Any, encoding: str | None, what: str, reader: Callable[[Source], pl.DataFrame]) -> pl.DataFrame:
    if isinstance(file, pl.DataFrame):
        return file
    frames = [reader(source) for source in open_sources(file, Settings(encoding=encoding)) if source.head.strip()]
    if not sum(frame.height for frame in frames):
        raise OstensiveError(f"{getattr(file, 'name', file)}: holds no {what}.")
    return pl.concat(frames).drop("line")


def aligned(topics: pl.DataFrame, qrels: pl.DataFrame) -> pl.DataFrame:
    """The topics with the ids that the qrels use for them."""
    if "topic" not in topics.columns or "topic" not in qrels.columns:
        return topics
    judged = {unpadded(name): name for name in qrels["topic"].cast(pl.String).drop_nulls().unique()}
    given = topics["topic"].cast(pl.String).fill_null("").to_list()
    names, places = list(map(unpadded, given)), [str(place) for place in range(1, topics.height + 1)]
    ascending = all(map(str.isdecimal, names)) and names == sorted(set(names), key=lambda name: (len(name), name))
    if set(judged) == set(places) and names != places and ascending and names[0] == "1":
        note("The topics' ids have gaps and the qrels' do not, as in Cranfield, so topics are numbered by position.")
        names = places
    return topics.with_columns(topic=pl.Series(map(judged.get, names, given), dtype=pl.String))


def _lines(source: Source) -> pl.DataFrame:
    """`line` and `text`, without blank lines and comments."""
    parts = [
        pl.DataFrame({"text": decoded(source, data, line).split("\n")}).with_row_index("line", line)
        for line, data in blocks(source)
    ]
    lines = pl.concat(parts).with_columns(
        pl.col("line").cast(pl.Int64), pl.col("text").str.strip_chars("\ufeff \t\r\xa0\x1a")
    )
    return lines.filter(pl.col("text").str.contains("^[^#]"))


def _is_table(source: Source, columns: dict[str, tuple[str, ...]]) -> bool:
    if source.kind not in ("csv", "tsv"):
        return True
    rows = (re.split(r"[,;\t|]", row, maxsplit=100) for row in source.head.splitlines()[:20])
    return any(sum(bool(named(cells, names)) for names in columns.values()) > 1 for cells in rows)


def _table(source: Source, columns: dict[str, tuple[str, ...]], optional: dict[str, str | None]) -> pl.DataFrame:
    parts = [pl.DataFrame(schema={"line": pl.Int64, **dict.fromkeys(columns, pl.String)})]
    for rows in read_table(source, lambda name: any(named([name], names) for names in columns.values())):
        if rows.unreadable:
            raise source.error(f"{rows.unreadable[0][1].reason}.", rows.unreadable[0][0])
        part, left = pl.DataFrame({"line": rows.lines}), list(rows.frame.columns)
        for name, usual in columns.items():
            if column := first_named(left, usual):
                left.remove(column)
                part = part.with_columns(rows.frame[column].cast(pl.String, strict=False).str.strip_chars().alias(name))
            elif name in optional:
                part = part.with_columns(pl.lit(optional[name], pl.String).alias(name))
            else:
                raise source.error(
                    f"needs a column named {' or '.join(usual)}. It has: {', '.join(rows.frame.columns[:30])}."
                )
        parts.append(part)
    return pl.concat(parts)


def _complete(source: Source, frame: pl.DataFrame, texts: tuple[str, ...], number: str | None = None) -> pl.DataFrame:
    for name in texts:
        if (empty := frame.filter(pl.col(name).fill_null("") == "")).height:
            raise source.error(f"the {name} is missing.", empty["line"][0])
    if number is None:
        return frame
    values = frame[number].str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if (bad := frame.filter(~values.is_finite().fill_null(False))).height:
        raise source.error(f"the {number} should be a number, not {(bad[number][0] or '')[:50]!r}.", bad["line"][0])
    return frame.with_columns(values)


def _spaced(source: Source, layouts: dict[int, dict[str, int]], expected: str) -> tuple[pl.DataFrame, pl.Series]:
    """Lines of cells, whose number says which layout they have. Also returns the cells."""
    lines = _lines(source)
    spaced = lines.height and re.search(r"\s", re.sub(r"\s*[,;]\s*", ",", lines["text"][0]))
    cells = lines["text"].str.extract_all(r"\S+" if spaced else r'[^,;"\s]+')
    widths = cells.list.len()
    width = widths[0] if lines.height else max(layouts)
    if (odd := lines.filter((widths != width) | (width not in layouts))).height:
        raise source.error(f"expected {expected} on every line, but found {odd['text'][0][:80]!r}.", odd["line"][0])
    return lines.select("line", **{name: cells.list.get(place) for name, place in layouts[width].items()}), cells


def _topics(source: Source) -> pl.DataFrame:
    schema = {"line": pl.Int64, **dict.fromkeys(_TOPIC_COLUMNS, pl.String)}
    if is_smart(source):
        found = [(line, name, fields.get("W") or fields.get("T"), None) for line, name, fields in smart_records(source)]
        frame = pl.DataFrame(found, schema, orient="row")
    elif source.kind == "xml":
        frame = pl.DataFrame(list(_trec_topics(source)), schema, orient="row")
    elif _is_table(source, _TOPIC_COLUMNS):
        frame = _table(source, _TOPIC_COLUMNS, {"description": None})
    else:
        parts = pl.col("text").str.extract_groups(r"^(?<topic>[^\s:,;]+)(?:[\s:,;]+(?<query>.*))?$")
        frame = _lines(source).select("line", parts.struct.unnest(), description=pl.lit(None, pl.String))
    return _complete(source, frame, ("topic", "query"))


def _trec_topics(source: Source) -> Iterator[tuple[int, str, str, str | None]]:
    for line, text in entries(source, _TOP):
        number, title, description = (
            _LABEL.sub("", plain(taken_out(text, tag)[0])) for tag in ("num", "title|query", "desc|description")
        )
        attribute = re.match(r"""<[^<>]*\b(?:number|num|id)\s*=\s*["']([^"']*)""", text)
        yield line, attribute[1] if attribute else number, title or description, description or None


def _qrels(source: Source) -> pl.DataFrame:
    if _is_table(source, _QRELS_COLUMNS):
        frame = _table(source, _QRELS_COLUMNS, {})
        return _complete(source, frame, ("topic", "doc_id"), "grade")
    layouts = {
        2: {"topic": 0, "doc_id": 1},
        3: {"topic": 0, "doc_id": 1, "grade": 2},
        4: {"topic": 0, "doc_id": 2, "grade": 3},
    }
    frame, cells = _spaced(source, layouts, "topic, iteration, document and grade (or only topic, document and grade)")
    # CACM and CISI list relevant pairs, followed by two zeros.
    if cells.list.slice(2).list.join(" ").str.contains(r"^(0 0(\.0+)?)?$").all():
        documents = cells.list.get(1).str.replace(r"^0+([0-9]+)$", "$1")
        frame = frame.with_columns(doc_id=documents if "grade" in frame.columns else "doc_id", grade=pl.lit("1"))
    frame = _complete(source, frame, (), "grade")
    sources = frame.group_by("topic").agg((pl.col("grade") == -1).sum())["grade"]
    if (
        (cells.list.len() == 3).all()
        and frame["grade"].is_in([-1.0, 1.0, 2.0, 3.0, 4.0]).all()
        and (sources == 1).all()
    ):
        note(f"{source.name} has Cranfield's codes, where 1 is best. 1 to 4 are read as grades 4 to 1, and -1 as 0.")
        frame = frame.with_columns(grade=pl.when(pl.col("grade") > 0).then(5 - pl.col("grade")).otherwise(0))
    return frame


def _run(source: Source) -> pl.DataFrame:
    if _is_table(source, _RUN_COLUMNS):
        frame = _table(source, _RUN_COLUMNS, {})
    else:
        layouts = {6: {"topic": 0, "doc_id": 2, "score": 4}}
        frame, _ = _spaced(source, layouts, "topic, Q0, document, rank, score and the run's name")
    return _complete(source, frame, ("topic", "doc_id"), "score")
