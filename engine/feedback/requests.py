"""Answering a request for terms from the store."""

import numpy as np
import polars as pl

from ..arrays import spans
from ..errors import NotFound, OstensiveError
from ..notes import note
from ..replay.codes import SNIPPET
from ..replay.finding import as_of, find_session, one_study
from ..replay.loading import each_replay, spare_workers
from ..replay.replay import Replay
from ..store import Store
from .basis import Basis, fingerprints
from .known import Known
from .ranking import Question, rank


def moment_of(
    store: Store, session_id: str, study: str | None, question: Question, at: int | None, basis: str | None
) -> tuple[Replay, Known]:
    """The session, and the rest of the log, as a request means them."""
    if basis is None:
        return as_of(find_session(store, session_id, study, question.columns), at), Known(store)
    if at is not None:
        raise OstensiveError("A basis already says which events to use, so it cannot be combined with --at.")
    return _reproduced(store, session_id, study, question, Basis.parse(basis))


def _reproduced(
    store: Store, session_id: str, study: str | None, question: Question, basis: Basis
) -> tuple[Replay, Known]:
    mismatch = OstensiveError(
        f"This store does not hold the events and documents that the basis {basis} was made from."
    )
    if question.reads_log and basis.study is None:
        raise OstensiveError("blend reads other sessions too, so it needs a basis that came with a blend ranking.")
    try:
        replay = find_session(store, session_id, study, question.columns, basis.arrived_by if basis.records else None)
    except NotFound:
        # This says so if the session is unknown altogether.
        find_session(store, session_id, study)
        raise mismatch from None
    if basis.records > replay.events.height:
        raise mismatch
    replay = replay.prefixes(np.array([0]), np.array([basis.records]))
    latest = store.documents.state(replay.names["collection"][0]).revision
    if basis.revision > latest or fingerprints(replay)[2, 0] != basis.digest:
        raise mismatch
    replay.language_of = lambda name: store.documents.state(name).language(basis.revision)
    known = Known(store, basis.revision, basis.study and basis.study[0])
    if question.reads_log and basis.study:
        [(sessions, collection)] = known.collections(replay)
        if known.precedents(replay, sessions, collection).digests[0] != basis.study[1]:
            raise mismatch
    return replay, known


def terms_of_session(
    store: Store, session_id: str, study: str | None, question: Question, at: int | None, basis: str | None
) -> pl.DataFrame:
    replay, known = moment_of(store, session_id, study, question, at, basis)
    ranking = rank(replay, question, known)
    if unknown := ranking.about["unknown_text"][0]:
        collection = replay.names["collection"][0]
        note(
            f"{unknown} relevant document(s) were left out, because the collection {collection!r} has no text for them."
        )
    elif not ranking.about["relevant"][0] and not len(ranking.session):
        note(
            f"No document counts as relevant here with the evidence {str(question.evidence)!r}, so there are no terms."
        )
    return ranking.frame()


def terms_of_study(store: Store, study: str | None, question: Question, at: int | None) -> pl.DataFrame:
    """With `at`, a session that has fewer events is ranked at its end."""
    if at is not None and at < 0:
        raise OstensiveError(f"--at should be 0 or more, not {at}.")

    def ranked(replay: Replay) -> tuple[pl.DataFrame, int]:
        if at is not None:
            lengths = np.minimum(replay.count(replay.kinds != SNIPPET), at).tolist()
            records = [replay.records_through(session, events) for session, events in enumerate(lengths)]
            replay = replay.prefixes(np.arange(len(replay)), np.array(records, np.int64))
        ranking = rank(replay, question, Known(store), workers)
        return ranking.frame(session_id=replay.names["session_id"]), int(np.sum(ranking.about["unknown_text"]))

    streams = store.events.streams(one_study(store, study), 0, store.last_position)
    workers = spare_workers(streams)
    parts = [part for part, _ in each_replay(store, streams, ranked, question.columns, "Ranking")]
    if unknown := sum(count for _, count in parts):
        note(f"{unknown:,} relevant document(s) were left out, because their collection has no text for them.")
    return _by_session(pl.concat([frame for frame, _ in parts if frame.height] or [parts[0][0]]))


def _by_session(terms: pl.DataFrame) -> pl.DataFrame:
    """In order of session id, whatever order the log has them in."""
    starts = np.flatnonzero(terms["rank"].to_numpy() == 1)
    ids = terms["session_id"].gather(starts)
    if ids.is_sorted():
        return terms
    order = ids.arg_sort().to_numpy()
    return terms[spans(starts[order], np.diff(starts, append=terms.height)[order])]
