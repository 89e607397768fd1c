"""Ranking the terms of every session in a replay."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from ..arrays import Array, offsets_of
from ..errors import OstensiveError
from ..kernel import KERNELS
from ..replay.replay import Replay
from ..specs import Spec
from ..text.bags import Bags, bags_of, full_text
from ..text.index import Snapshot
from .basis import bases_of
from .counts import Counts, Relevant
from .evidence import Evidence, evidence_kind
from .rankers import ranker
from .selection import best

# Sessions are scored a few at a time, so that a formula's arrays stay in the processor's cache.
POSTINGS_AT_ONCE = 60_000
_NO_SNIPPETS = Bags(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.uint16))


@dataclass(frozen=True)
class Question:
    ranker: Spec
    evidence: Spec[Evidence]
    top: int
    new: bool

    @classmethod
    def parse(cls, ranker_spec: str, evidence_spec: str, top: int, new: bool) -> "Question":
        if top < 1:
            raise OstensiveError(f"--top should be at least 1, not {top}.")
        return cls(ranker.parse(ranker_spec), evidence_kind.parse(evidence_spec), top, new)


@dataclass(frozen=True)
class Ranking:
    session: Array
    """For each ranked term, the index of its session."""
    terms: dict[str, Array | list[str]]
    """The columns `rank`, `term`, `score` and the ranker's parts."""
    about: dict[str, Array | list[str]]
    """For each session: `evidence`, `relevant` (R), `unknown_text` (relevant but left out) and `basis`."""

    def frame(self, **more_about: pl.Series) -> pl.DataFrame:
        about = [_series(name, values).gather(self.session) for name, values in self.about.items()]
        leading = [values.gather(self.session).alias(name) for name, values in more_about.items()]
        return pl.DataFrame([*leading, *(_series(name, values) for name, values in self.terms.items()), *about])


def _series(name: str, values: Array | list[str]) -> pl.Series:
    return pl.Series(name, values, pl.String if isinstance(values, list) else None)


def rank(replay: Replay, question: Question, collection_named: Callable[[str], Snapshot]) -> Ranking:
    evidence = replay.kept(question.evidence, lambda: question.evidence(replay))
    names = np.array(replay.names["collection"].to_list(), object)
    known, revisions = np.zeros(len(replay), np.int64), np.zeros(len(replay), np.int64)
    parts: list[dict[str, Array]] = []
    for name in dict.fromkeys(names) or [""]:
        collection, sessions = collection_named(name), np.flatnonzero(names == name)
        relevant = _relevant(replay, evidence, sessions, collection)
        known[sessions], revisions[sessions] = np.diff(relevant.offsets), collection.statistics.revision
        in_query = _in_query(replay, sessions, collection) if question.new else None
        parts += _ranked(relevant, sessions, collection, question, in_query)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    session = columns.pop("session")
    about = {
        "evidence": evidence.used,
        "relevant": known,
        "unknown_text": np.bincount(evidence.session, minlength=len(replay)) - known,
        "basis": list(map(str, bases_of(replay, revisions))),
    }
    return Ranking(session, {**columns, "term": columns["term"].tolist()}, about)


def _relevant(replay: Replay, evidence: Evidence, sessions: Array, collection: Snapshot) -> Relevant:
    """The evidence of these sessions, joined to its text."""
    place_of = np.full(len(replay), -1)
    place_of[sessions] = np.arange(len(sessions))
    entries = np.flatnonzero(place_of[evidence.session] >= 0)
    rows = collection.rows_of(evidence.doc_ids.to_list())[evidence.document[entries]]
    seen = evidence.snippet_row[entries] >= 0
    known, snippets = seen | (rows >= 0), _NO_SNIPPETS
    if seen.any():
        texts = full_text(replay.events.select("title", "text")[evidence.snippet_row[entries[seen]]])
        snippets = bags_of(collection.index.vocabulary, texts)
        rows[seen] = ~np.arange(len(texts))
    entries = entries[known]
    offsets = offsets_of(np.bincount(place_of[evidence.session[entries]], minlength=len(sessions)))
    return Relevant(offsets, rows[known], evidence.degree[entries], evidence.iteration[entries], snippets)


def _in_query(replay: Replay, sessions: Array, collection: Snapshot) -> tuple[Array, Array]:
    """The terms now in these sessions' queries: each one's place in `sessions`, ascending, and its term id."""
    query = replay.query_terms
    owners = replay.sessions[query.episodes.added_row]
    current = (query.episodes.removed_row < 0) & np.isin(owners, sessions)
    id_of = collection.index.vocabulary.term_ids.get
    term_ids = np.array([id_of(term, -1) for term in query.terms], np.int64)
    return np.searchsorted(sessions, owners[current]), term_ids[query.episodes.term[current]]


def _ranked(
    relevant: Relevant, sessions: Array, collection: Snapshot, question: Question, in_query: tuple[Array, Array] | None
) -> Iterator[dict[str, Array]]:
    vocabulary = collection.index.vocabulary
    postings = offsets_of(relevant.sizes(collection.bags))[relevant.offsets]
    if postings[-1] > 2 * POSTINGS_AT_ONCE:
        compile_ranking()
    cuts = np.flatnonzero(np.diff(postings[:-1] // POSTINGS_AT_ONCE)) + 1
    for first, last in pairwise([0, *cuts.tolist(), len(sessions)]):
        counts = Counts(relevant.part(first, last), collection)
        scored = question.ranker(counts)
        scored = scored if isinstance(scored, dict) else {"score": scored}
        spelling = collection.statistics.spelling.take(counts.term, mode="clip")
        words = np.where(spelling < 0, counts.first_word, spelling)
        scores = np.asarray(scored["score"], np.float64)
        if in_query is not None:
            start, end = np.searchsorted(in_query[0], (first, last))
            scores = counts.without(scores, in_query[0][start:end] - first, in_query[1][start:end])
        offsets, chosen = best(counts.offsets, scores, words, vocabulary, question.top)
        sizes = np.diff(offsets)
        yield {
            "session": np.repeat(sessions[first:last], sizes),
            "rank": np.arange(1, len(chosen) + 1) - np.repeat(offsets[:-1], sizes),
            "term": np.array([vocabulary.words[word] for word in words[chosen].tolist()], object),
            **{name: values[chosen] for name, values in scored.items()},
        }


def compile_ranking() -> None:
    """A long job is cut into small steps, none of which would get its loops compiled."""
    for kernel in KERNELS:
        if kernel.interpreted.__module__.startswith(__package__ or ""):
            kernel.compiled()
