"""Answering a request for terms from the store."""

import numpy as np
import polars as pl

from ..arrays import spans
from ..errors import OstensiveError
from ..notes import note
from ..replay.codes import SNIPPET
from ..replay.finding import as_of, find_session, one_study
from ..replay.loading import each_replay
from ..replay.replay import Replay
from ..store import Store
from ..text.index import collection_at
from .basis import Basis, bases_of
from .evidence import columns_for
from .ranking import CollectionNamed, Question, rank


def moment_of(
    store: Store, session_id: str, study: str | None, question: Question, at: int | None, basis: str | None
) -> tuple[Replay, CollectionNamed]:
    """The session and its collection as a request means them."""
    extra = columns_for(question.evidence.name)
    replay, revision = find_session(store, session_id, study, extra), None
    if basis is None:
        replay = as_of(replay, at)
    elif at is not None:
        raise OstensiveError("A basis already says which events to use, so it cannot be combined with --at.")
    else:
        wanted = Basis.parse(basis)
        replay, revision = _reproduced(store, replay, wanted, extra), wanted.revision
    return replay, lambda name: collection_at(store, name, revision)


def terms_of_session(
    store: Store, session_id: str, study: str | None, question: Question, at: int | None, basis: str | None
) -> pl.DataFrame:
    replay, collection_named = moment_of(store, session_id, study, question, at, basis)
    ranking = rank(replay, question, collection_named)
    if unknown := ranking.about["unknown_text"][0]:
        collection = replay.names["collection"][0]
        note(
            f"{unknown} relevant document(s) were left out, because the collection {collection!r} has no text for them."
        )
    elif not ranking.about["relevant"][0]:
        note(
            f"No document counts as relevant here with the evidence {str(question.evidence)!r}, so there are no terms."
        )
    return ranking.frame()


def _reproduced(store: Store, whole: Replay, basis: Basis, extra: tuple[str, ...]) -> Replay:
    _, study, session_id, _ = whole.names.row(0)
    mismatch = OstensiveError(
        f"This store does not hold the events and documents that the basis {basis} was made from."
    )
    try:
        replay = find_session(store, session_id, study, extra, basis.arrived_by) if basis.records else whole
    except OstensiveError:
        raise mismatch from None
    if basis.records > replay.events.height:
        raise mismatch
    replay = replay.prefixes(np.array([0]), np.array([basis.records]))
    latest = store.documents.state(replay.names["collection"][0]).revision
    if basis.revision > latest or bases_of(replay, np.array([basis.revision]))[0].digest != basis.digest:
        raise mismatch
    replay.language_of = lambda name: store.documents.state(name).language(basis.revision)
    return replay


def terms_of_study(store: Store, study: str | None, question: Question, at: int | None) -> pl.DataFrame:
    """With `at`, a session that has fewer events is ranked at its end."""
    if at is not None and at < 0:
        raise OstensiveError(f"--at should be 0 or more, not {at}.")

    def ranked(replay: Replay) -> tuple[pl.DataFrame, int]:
        if at is not None:
            lengths = np.minimum(replay.count(replay.kinds != SNIPPET), at).tolist()
            records = [replay.records_through(session, events) for session, events in enumerate(lengths)]
            replay = replay.prefixes(np.arange(len(replay)), np.array(records, np.int64))
        ranking = rank(replay, question, lambda name: collection_at(store, name))
        return ranking.frame(session_id=replay.names["session_id"]), int(np.sum(ranking.about["unknown_text"]))

    streams = store.events.streams(one_study(store, study), 0, store.last_position)
    parts = [part for part, _ in each_replay(store, streams, ranked, columns_for(question.evidence.name), "Ranking")]
    if unknown := sum(count for _, count in parts):
        note(f"{unknown:,} relevant document(s) were left out, because their collection has no text for them.")
    return _by_session(pl.concat(frame for frame, _ in parts))


def _by_session(terms: pl.DataFrame) -> pl.DataFrame:
    """In order of session id, whatever order the log has them in."""
    starts = np.flatnonzero(terms["rank"].to_numpy() == 1)
    ids = terms["session_id"].gather(starts)
    if ids.is_sorted():
        return terms
    order = ids.arg_sort().to_numpy()
    return terms[spans(starts[order], np.diff(starts, append=terms.height)[order])]
