"""Choosing which records must meet in one partition.

A session's records always do. A session derived from a client also depends on the client's named sessions and on
events that share a `query_id` (engine/replay/clients.py), so all that are linked in those ways go together. Linking
too much, as a collision of hashes does, changes no result.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as f

from ...engine.replay.clients import UNKNOWN_CLIENT


def _key(kind: str, name: Column | str) -> Column:
    return f.xxhash64("study", f.lit(kind), name)


def _links(events: DataFrame) -> DataFrame:
    """Pairs `a`, `b` of the keys of sessions, clients and queries that bear on one another."""
    sessionless, client = f.col("session_id").isNull(), f.col("client_id")
    deriving = events.where(sessionless)
    # A session can be named as a derived one would be, and is then the same session.
    clients = f.array(client, f.regexp_extract("session_id", "(?s)^(.*)@", 1))
    through_clients = (
        events.where(~sessionless)
        .select("study", "owner", f.explode(clients).alias("client_id"))
        .join(deriving, ["study", "client_id"], "semi")
        .select("owner", _key("client", "client_id"))
    )
    queries = events.where(f.col("query_id").isNotNull())
    flags = {
        "sessionless": sessionless,
        "clientless": client.isNull(),
        "unknown": client.eqNullSafe(f.concat(f.lit(UNKNOWN_CLIENT), "query_id")),
    }
    uses = queries.groupBy("study", "query_id").agg(*(f.max(flag).alias(name) for name, flag in flags.items()))
    joins = f.col("unknown") | (f.col("sessionless") & f.col("clientless") & (sessionless | client.isNull()))
    through_queries = queries.join(uses, ["study", "query_id"]).where(joins).select("owner", _key("query", "query_id"))
    return through_clients.union(through_queries).toDF("a", "b").distinct().localCheckpoint()


def _both_ways(links: DataFrame) -> DataFrame:
    return links.union(links.select("b", "a"))


def _circles(links: DataFrame) -> DataFrame:
    """Each linked `owner` with the least key that it is connected to, as its `circle`, unless it is that key.

    Keys hand their greater neighbours, and then their lesser ones, to the least that they know of, until only stars are
    left (large-star and small-star steps). Even a long chain takes few rounds.
    """
    least = f.least("a", f.min("b").over(Window.partitionBy("a"))).alias("least")
    while True:
        downward = _both_ways(links).select("a", "b", least).where("b > a").select("b", "least").toDF("a", "b")
        handed = downward.select("a", "b", least).select(f.explode(f.array("a", "b")), "least").toDF("a", "b")
        links = handed.where("a <> b").distinct().localCheckpoint()
        keys = _both_ways(links).groupBy("a").agg(f.min("b").alias("least"), f.count("b").alias("neighbours"))
        if keys.where("least < a AND neighbours > 1").isEmpty():
            return links.toDF("owner", "circle")


def partitioned(events: DataFrame, partitions: int) -> DataFrame:
    """Within a partition they are in order of arrival, so of two copies the one that a server stored first stays."""
    sessionless = f.col("session_id").isNull()
    owner = f.when(sessionless, _key("client", "client_id")).otherwise(_key("session", "session_id"))
    owned, place = events.withColumn("owner", owner), f.col("owner")
    if not events.where(sessionless).isEmpty():
        owned, place = owned.join(_circles(_links(owned)), "owner", "left"), f.coalesce("circle", "owner")
    return owned.repartition(partitions, place).sortWithinPartitions("log_arrival", "event_id").select(events.columns)
