"""Related searches: what other people asked, in sessions with the same query or in words that it shares."""

import polars as pl

from ..analytics.searches import found_nothing, plain
from ..errors import OstensiveError, unknown
from ..replay.family import Family, owners
from ..replay.kept import kept_tables
from ..replay.replay import Replay
from ..store import Store
from ..text.analysis import Analyzer, analyzer
from ..text.index import Snapshot, collection_at
from ..text.queries import pieces_of, spelling_of, term_ids
from .neighbours import SEVERAL_PEOPLE

_SCHEMA = {"query": pl.String, "score": pl.Float64, "people": pl.UInt32, "together": pl.UInt32}


def _key(language: Analyzer, text: str) -> str:
    """What queries with the same terms have in common."""
    return " ".join(sorted(set(language.terms(language.words(text)))))


def _query_rows(replay: Replay) -> pl.DataFrame:
    rows = replay.searches.rows
    sessions = replay.sessions[rows]
    # Sessions that name nobody may all be one person's, so together they count as one.
    people = replay.first("user_id").fill_null(replay.first("client_id")).fill_null("")
    queries = owners(replay, sessions).with_columns(
        person=people.gather(sessions),
        searched=replay.names["collection"].gather(sessions),
        language=pl.Series(replay.languages, dtype=pl.String).gather(sessions),
        text=plain(pl.lit(replay.events.at(rows, "text"))),
        failed=found_nothing(replay).fill_null(False),
    )
    counts = ~replay.first("practice").fill_null(False).gather(sessions)
    queries = queries.filter(counts & queries["text"].is_not_null()).unique(maintain_order=True)
    distinct = queries.select("language", "text").unique()
    keys = pl.Series("key", [_key(analyzer(language), text) for language, text in distinct.iter_rows()], pl.String)
    return queries.join(distinct.with_columns(keys), ["language", "text"]).filter(pl.col("key") != "").drop("language")


ASKED = Family(
    "asked", "1", ("user_id", "client_id", "practice", "total_hits"), {"askers": owners, "queries": _query_rows}
)


def related_searches(store: Store, study: str, collection: str | None, query: str, top: int) -> pl.DataFrame:
    """The score is (2 together + shared) ln(1 + people). `together` is the share of the people who made this query that
    made the other in the same session, and `shared` is the Jaccard overlap of the two queries' terms."""
    if top < 1:
        raise OstensiveError(f"--top should be at least 1, not {top}.")
    with kept_tables(store) as kept:
        rows = kept.read("queries", ["stream", "person", "searched", "text", "key", "failed"], study=study)
    searched = sorted(rows["searched"].unique())
    if collection is None and len(searched) > 1:
        raise OstensiveError(
            f"This study searched several collections, so name one with --collection: {', '.join(searched[:100])}."
        )
    if collection is not None and searched and collection not in searched:
        raise unknown("collection in this study", collection, searched, "collections")
    snapshot = collection_at(store, collection or (searched or [study])[0])
    key = _key(snapshot.index.vocabulary.analyzer, " ".join(piece for piece, _ in pieces_of(query)))
    if not key:
        return pl.DataFrame(schema=_SCHEMA)
    rows = rows.filter(pl.col("searched") == snapshot.index.collection)
    same, terms, asked = rows.filter(pl.col("key") == key), pl.col("key").str.split(" "), key.split()
    rows = rows.filter(pl.col("key") != key, ~pl.col("failed"))
    beside = pl.col("stream").is_in(same["stream"].implode())
    near = rows.filter(beside | pl.col("key").str.contains_any(asked))["key"].unique()
    rows = rows.filter(pl.col("key").is_in(near.implode())).with_columns(beside=beside)
    common = terms.list.eval(pl.element().is_in(asked)).list.sum()
    closeness = 2 * pl.col("together") / max(same["person"].n_unique(), 1) + common / (
        terms.list.len() + len(asked) - common
    )
    ranked = (
        rows.group_by("key")
        .agg(people=pl.col("person").n_unique(), together=pl.col("person").filter("beside").n_unique())
        .with_columns(score=closeness * pl.col("people").log1p())
        .filter(pl.col("score") > 0)
    )
    wordings = rows.group_by("key", "text").agg(using=pl.col("person").n_unique())
    wordings = wordings.sort("using", "text", descending=[True, False]).unique("key", keep="first")
    found = []
    for row in ranked.join(wordings, "key").sort("score", "key", descending=[True, False]).iter_rows(named=True):
        if text := row["text"] if row["using"] >= SEVERAL_PEOPLE else _in_public_words(snapshot, row["text"]):
            found.append({**row, "query": text})
            if len(found) == top:
                break
    return pl.DataFrame(found, _SCHEMA)


def _in_public_words(collection: Snapshot, text: str) -> str | None:
    """A wording that few people used is offered only as its words, and only if the collection has every one."""
    spellings = [spelling_of(collection, term) if term >= 0 else None for term in term_ids(collection, text)]
    return " ".join(collection.index.vocabulary.analyzer.words(text)) if all(spellings) else None
