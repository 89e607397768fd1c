"""Topics and qrels as frames."""

from urllib.parse import quote

import polars as pl

from ..errors import OstensiveError

_SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]


def trec_id(ids: pl.Expr) -> pl.Expr:
    """TREC's files split at white space, so that is percent-encoded, as is the percent sign of an id that has some.

    Ids are compared in this form, so that qrels which were written out still match the log that they came from.
    """
    encoded = ids.str.replace_many({each: quote(each) for each in (*_SPACES, "%")})
    return pl.when(ids.str.contains_any(_SPACES)).then(encoded).otherwise(ids)


def with_columns(frame: pl.DataFrame, what: str, kinds: dict[str, type[pl.DataType]]) -> pl.DataFrame:
    """Just these columns, with these types and no gaps."""
    if not isinstance(frame, pl.DataFrame) or not set(kinds) <= set(frame.columns):
        raise OstensiveError(f"The {what} should be a frame with the columns {', '.join(kinds)}.")
    frame = frame.select(pl.col(name).cast(kind, strict=False) for name, kind in kinds.items())
    for column in frame:
        bad = column.is_null() | (~column.is_finite() if column.dtype.is_float() else False)
        if bad.any():
            raise OstensiveError(f"Row {bad.arg_true()[0] + 1} of the {what} has no usable {column.name}.")
    return frame


def checked_qrels(qrels: pl.DataFrame) -> pl.DataFrame:
    """`topic`, `doc_id` and `grade`. A grade above 0 is relevant, and a document's last grade stands."""
    qrels = with_columns(qrels, "qrels", {"topic": pl.String, "doc_id": pl.String, "grade": pl.Float64})
    return qrels.unique(["topic", "doc_id"], keep="last", maintain_order=True)


def checked_topics(topics: pl.DataFrame) -> pl.DataFrame:
    """`topic`, `query` and `description`, which may be null."""
    checked = with_columns(topics, "topics", {"topic": pl.String, "query": pl.String})
    if (repeated := checked["topic"].filter(checked["topic"].is_duplicated())).len():
        raise OstensiveError(f"There are several topics with the id {repeated[0]!r}.")
    description = topics["description"] if "description" in topics.columns else pl.lit(None)
    return checked.with_columns(description=description.cast(pl.String))
