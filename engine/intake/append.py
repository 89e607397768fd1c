"""Appending one file or request: validate, identify, de-duplicate, commit."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, tzinfo

import polars as pl

from ...schemas.values import as_id
from ..arrays import distinct
from ..keys import stream_key
from ..notes import note
from ..parallel import ahead
from ..results import Summary
from ..store import Store
from .batch import Batch
from .commit import commit, rejection_rows
from .duplicates import sift
from .grouping import in_row_groups
from .identity import Repeats, with_ids
from .rows import Rejection, Validated, as_sent, narrowed
from .validate import validate
from .versions import PendingDocuments, prepare_documents

DEFAULT_STUDY = "default"
_NOT_SENT = ("line", "stream", "id_high", "id_low", "log_writer")


@dataclass(frozen=True)
class Prepared:
    """A batch with everything done that does not need the store."""

    events: pl.DataFrame | None
    documents: pl.DataFrame | None
    rejections: list[Rejection]
    origin: str


def prepare(validated: Validated, study: str, writer: str) -> Prepared:
    frame = validated.frame
    if not frame.height:
        return Prepared(None, None, validated.rejections, validated.origin)
    for name, default in (("study", study), ("log_writer", writer)):
        if name not in frame.columns:
            frame = frame.hstack([pl.Series(name, [default]).new_from_index(0, frame.height)])
        elif frame[name].null_count():
            frame = frame.with_columns(pl.col(name).fill_null(pl.lit(default)))
    events, documents, kinds = frame, None, set(distinct(frame["type"]))
    if kinds & {"document", "collection"}:
        sessionless = frame["session_id"].is_null() if "session_id" in frame.columns else True
        if (for_collection := frame["type"].is_in(["document", "collection"]) & sessionless).any():
            events, documents = frame.filter(~for_collection), prepare_documents(narrowed(frame.filter(for_collection)))
    if not events.height:
        return Prepared(None, documents, validated.rejections, validated.origin)
    events = narrowed(events, "if_absent")
    if "tombstone" in kinds:
        # They travel with the events as far as `sift`, and every row on that way needs a stream.
        session = events.get_column("session_id", default=None)
        events = events.with_columns(session_id=pl.when(pl.col("type") == "tombstone").then("name").otherwise(session))
    events = with_ids(events.with_columns(stream_key(tuple(events.columns))))
    return Prepared(events, documents, validated.rejections, validated.origin)


def conflicts_of(events: pl.DataFrame, origin: str) -> list[Rejection]:
    if not events.height:
        return []
    return [
        Rejection(
            origin,
            row["line"],
            "event_id",
            f"{row.get('event_id')!r} is already used in this session by an event with other content, which is kept",
            as_sent({name: value for name, value in row.items() if value is not None and name not in _NOT_SENT}),
        )
        for row in events.iter_rows(named=True)
    ]


def append(
    store: Store, batches: Iterable[Batch], study: str | None = None, writer: str = "import", zone: tzinfo = UTC
) -> Summary:
    """Each batch is committed as it is reached, so an interrupted run is completed by running it again."""
    # Spelled as a record's own would be, or an export would come back as another study, past its tombstones.
    study = study and str(as_id(study))
    default_study = study or DEFAULT_STUDY
    summary, repeats, pending = Summary(), Repeats(), PendingDocuments()
    studies: set[str] = set()
    erased, tombstones, had_events = 0, 0, bool(store.events.studies)
    try:
        for prepared in in_row_groups(
            ahead(lambda batch: prepare(validate(batch, zone), default_study, writer), batches)
        ):
            new, rejections = None, prepared.rejections
            if prepared.documents is not None:
                pending.add(prepared.documents)
            with store.writing:
                if prepared.events is not None:
                    sifted = sift(store, repeats.number(prepared.events))
                    new, rejections = sifted.new, rejections + conflicts_of(sifted.conflicts, prepared.origin)
                    kept = sifted.tombstones.height
                    summary.count(accepted=new.height + kept, duplicates=sifted.duplicates.height)
                    erased, tombstones = erased + sifted.erased, tombstones + kept
                    studies.update(prepared.events["study"].unique() if study else ())
                rejected = rejection_rows(rejections, default_study, writer) if rejections else None
                commit(store, events=new, rejections=rejected)
            summary.reject(sorted(rejections, key=lambda rejection: rejection.line))
    except Exception:
        _store_documents(store, pending, summary)
        raise
    _store_documents(store, pending, summary)
    if erased:
        note(f"{erased:,} record(s) are covered by an earlier `forget`, and count as duplicates. They were not stored.")
    if tombstones and had_events:
        note("Tombstones arrived. To erase what this store already holds of them, run `ostensive forget --marked`.")
    if others := sorted(studies - {study}):
        note(
            f"Some records name their own study, and were stored there and not in {study!r}: {', '.join(others[:10])}."
        )
    return summary


def _store_documents(store: Store, pending: PendingDocuments, summary: Summary) -> None:
    changed = 0
    with store.writing:
        for documents in pending.changes(store):
            commit(store, documents=documents)
            changed += documents.height
    summary.count(accepted=changed, duplicates=pending.count - changed)
