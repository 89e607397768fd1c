"""Deriving a session for each event that gives only a client."""

from datetime import timedelta

import polars as pl

INACTIVITY = timedelta(minutes=30)
QUERY_REACH = timedelta(days=1)
"""A `query_id` is not an identity, and joins only events this close in time."""

UNKNOWN_CLIENT = "query:"
"""Followed by its `query_id`, the client of an event whose sender knew nothing else, as a search engine may not."""

KEY_PREFIX = "key:"
"""Begins the `log_writer` of a credential that is confined to its own sessions."""

_START = "@%Y%m%dT%H%M%SZ"
DERIVED_ID = r"@[0-9]{8}T[0-9]{6}Z(~[^@]*)?$"
"""How a derived session's id ends."""


def client_of(session_ids: pl.Series) -> pl.Series:
    """The client that each id would belong to if it were a derived one; null if it cannot be."""
    return session_ids.str.extract(f"(?s)^(.*){DERIVED_ID}", 1)


def assign_sessions(events: pl.DataFrame) -> pl.DataFrame:
    """Fill in `session_id`, given all of one study's events of the clients concerned and those that share a query.

    An event joins the session that the nearest event with its `query_id` names, if that is from the same client or
    names none. Failing that, it joins the session of the query with that id. Failing that, its client's events are cut
    at 30 minutes of inactivity, and it joins the latest session in its stretch, else the next one, else a new one
    named after the client and the stretch's start. What a write key sent is derived apart from all else, so that a
    key cannot reach another writer's session; the key's name then ends the new session's id.
    """
    dated = events.with_row_index("row").drop_nulls("timestamp").sort("timestamp", "session_id", "id_low")
    writer = pl.col("log_writer")
    key = (
        pl.when(writer.str.starts_with(KEY_PREFIX))
        .then("~" + writer.str.strip_prefix(KEY_PREFIX))
        .otherwise(pl.lit(""))
    )
    dated = dated.select("row", "timestamp", "type", "client_id", "query_id", "session_id", found="session_id", key=key)
    named = dated.drop_nulls(["session_id", "query_id"])
    dated = _through_query(dated, named.drop_nulls("client_id"), ["client_id", "query_id"])
    dated = _through_query(dated, named.filter(pl.col("client_id").is_null()), ["query_id"])
    pause = pl.col("timestamp").diff().over("client_id", "key") > INACTIVITY
    stretch = ("client_id", "key", "stretch")
    dated = dated.with_columns(pause=pause.fill_null(False)).with_columns(
        stretch=pl.col("pause").cum_sum().over("client_id", "key")
    )
    by_time = pl.coalesce(
        pl.col("found").forward_fill().backward_fill().over(stretch),
        pl.col("client_id") + pl.col("timestamp").first().over(stretch).dt.strftime(_START) + pl.col("key"),
    )
    dated = dated.with_columns(by_time=by_time)
    is_search = pl.col("type").is_in(["query", "feedback"])
    searches = dated.filter(is_search).drop_nulls("query_id").with_columns(session_id="by_time")
    dated = dated.with_columns(found=pl.when(is_search).then("by_time").otherwise("found"))
    dated = _through_query(dated, searches, ["client_id", "query_id"])
    assigned = _unknown_clients_joined(dated.with_columns(found=pl.coalesce("found", "by_time")))["found"]
    return events.with_columns(events["session_id"].clone().scatter(dated["row"], assigned))


def _unknown_clients_joined(events: pl.DataFrame) -> pl.DataFrame:
    """An event of an unknown client moves to the session of the nearest other event with its `query_id`."""
    stand_in = UNKNOWN_CLIENT + pl.col("query_id")
    unknown = events.select((pl.col("client_id") == stand_in).fill_null(False)).to_series()
    if not unknown.any():
        return events
    known = events.filter(~unknown).drop_nulls("query_id").with_columns(client_id=stand_in, session_id="found")
    joined = _through_query(events.with_columns(found=pl.col("session_id")), known, ["client_id", "query_id"])
    return joined.with_columns(found=pl.coalesce("found", events["found"]))


def _through_query(events: pl.DataFrame, sources: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    nearest = events.join_asof(
        sources.select("timestamp", "key", *keys, linked="session_id"),
        on="timestamp",
        by=["key", *keys],
        strategy="nearest",
        tolerance=QUERY_REACH,
        check_sortedness=False,
    )
    return nearest.with_columns(found=pl.coalesce("found", "linked")).drop("linked")
