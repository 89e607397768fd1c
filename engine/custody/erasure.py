"""Working out what one request to forget covers, and carrying it out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from ...schemas.values import as_id
from ..errors import NotFound, OstensiveError, unknown
from ..keys import keys_of
from ..notes import note
from ..replay.finding import check_study
from ..replay.loading import session_events, sessions_touched
from ..results import Result
from ..store import Store, erasing
from ..store.erasing import Doomed
from .mentions import Mentions, mentions_in
from .tombstones import (
    COLUMNS,
    Tombstone,
    Tombstones,
    as_frame,
    for_single_events,
    name_of,
    stored_tombstones,
    tombstones_for,
    tombstones_of,
)

_READ = ["position", *COLUMNS]


@dataclass
class Erasure:
    doomed: Doomed = field(default_factory=Doomed)
    tombstones: list[Tombstone] = field(default_factory=list)
    sessions: list[str] | None = None
    """The sessions that go, where they were picked one by one."""


def _rejections(store: Store) -> Iterator[tuple[int, datetime, Mentions]]:
    for page in store.rejected.pages():
        yield from zip(page["rejection_id"], page["received"], mentions_in(page), strict=True)


def _rejected_where(store: Store, goes: Callable[[datetime, Mentions], bool]) -> list[int]:
    return [key for key, received, mentions in _rejections(store) if goes(received, mentions)]


def of_identifier(store: Store, kind: str, identifier: str, study: str | None) -> Erasure:
    """A session, or every session in which any record names a user or client."""
    what, identifier = kind.removesuffix("_id"), str(as_id(identifier))
    broken = [mentions for *_, mentions in _rejections(store) if identifier in mentions.candidates(kind)]
    streams = erasing.streams_naming(store, study, kind, identifier)
    found = set(streams["study"]) | {each.study for each in broken if kind in each.named}
    if kind == "session_id":
        deriving = [name for name, sessionless in store.events.studies.items() if sessionless]
        found |= {name for name in deriving if session_events(store, name, pl.Series([identifier])).height}
    else:
        found |= set(erasing.signed_documents(store).filter(pl.col(kind) == identifier)["study"])
    known = tombstones_of(store)
    choices = (
        found,
        {each.study for each in broken},
        {name for name in known.names if known.has(name, kind, identifier)},
    )
    studies = next(filter(None, (sorted(name for name in names if study in (None, name)) for names in choices)), [])
    if not studies:
        raise NotFound(f"There is no {what} {identifier!r}{f' in the study {study!r}' if study else ''}.")
    if len(studies) > 1:
        raise OstensiveError(
            f"Several studies have a {what} {identifier!r}, so name one with --study: {', '.join(studies)}."
        )
    study = str(studies[0])
    named = {
        name
        for each in broken
        if each.study == study and kind in each.named
        for name in each.named.get("session_id", ())
    }
    sessions = (
        {identifier} if kind == "session_id" else named | _sessions_naming(store, study, kind, identifier, streams)
    )
    erasure = _of_sessions(store, study, sorted(sessions), identifier if kind == "user_id" else None)
    erasure.tombstones += tombstones_for(study, kind, [identifier])
    return _with_what_tombstones_cover(store, erasure)


def _sessions_naming(store: Store, study: str, kind: str, identifier: str, streams: pl.DataFrame) -> set[str]:
    keys = streams.filter(pl.col("study") == study)["stream"].to_numpy()
    if store.events.studies.get(study):
        events = session_events(store, study, sessions_touched(store, study, keys)[0], [kind])
    else:
        events = store.events.of_streams(keys, ["session_id", kind])
    return set(events.filter(pl.col(kind) == identifier)["session_id"])


def _of_sessions(store: Store, study: str, sessions: list[str], user: str | None) -> Erasure:
    names = pl.Series(sessions, dtype=pl.String)
    events = session_events(store, study, names, ["position", "user_id", "client_id"])
    if user and (others := events["user_id"].drop_nulls().unique().len() - int(user in events["user_id"])):
        note(f"These sessions also name {others:,} other user(s), whose events in them go too.")
    # A derived session has no name that a redelivery would repeat, so its events are remembered one by one.
    clients = keys_of(study, "client_id", events["client_id"].drop_nulls().unique())
    sessionless = store.events.of_streams(np.unique(clients), _READ).join(events, "position", "semi")
    tombstones = tombstones_for(study, "session_id", sessions) + for_single_events(sessionless)
    return Erasure(Doomed(events["position"]), tombstones, sorted(events["session_id"].unique()))


def _with_what_tombstones_cover(store: Store, erasure: Erasure) -> Erasure:
    tombstones = stored_tombstones(store)
    tombstones.add(erasure.tombstones)
    erasure.doomed.rejections += _rejected_where(store, lambda _, mentions: mentions.are_erased(tombstones))
    erasure.doomed.signatures = [
        position
        for position, study, user, client in erasing.signed_documents(store).iter_rows()
        if tombstones.has(study, "user_id", user or "") or tombstones.has(study, "client_id", client or "")
    ]
    return erasure


def of_study(store: Store, study: str) -> Erasure:
    """With the collections that are its own and that no other study searches."""
    use = erasing.collection_use(store)
    rejections = _rejected_where(store, lambda _, mentions: mentions.study == study)
    if not rejections and study not in use["study"] and study not in tombstones_of(store).cutoffs:
        raise unknown("study", study, sorted(store.events.studies), "studies")
    ours, searched = pl.col("study") == study, pl.col("searched")
    # Documents that were indexed with no study in mind are in `default`, and are not that study's for it.
    written_by_it = ours.all() & (searched.any() | pl.lit(study != "default"))
    own = (pl.col("collection").first() == study) | written_by_it
    verdicts = use.group_by("collection").agg(goes=own & ~(searched & ~ours).any() & (~searched).any())
    return Erasure(
        Doomed(study=study, rejections=rejections, collections=sorted(verdicts.filter("goes")["collection"]))
    )


def of_time(store: Store, before: datetime, study: str | None) -> Erasure:
    """Events whose real time is earlier, and rejected records that are dated or were received earlier."""
    check_study(store, study)
    snippets = erasing.undated_before(store, study, before, _READ)
    doomed = Doomed(snippets["position"], study, before)
    doomed.rejections = _rejected_where(
        store, lambda received, each: study in (None, each.study) and (received < before or each.is_before(before))
    )
    # The cut-off follows the last event erased, so that a date in the future does not shut out events still to come.
    cutoffs: list[Tombstone] = [
        (name, name_of(name, "before"), latest + timedelta(microseconds=1))
        for name, latest in erasing.tally(store, doomed).select("study", "latest").iter_rows()
    ]
    return Erasure(doomed, cutoffs + for_single_events(snippets))


def of_marked(store: Store, only: Tombstones | None = None) -> Erasure:
    """What was already stored when a tombstone for it arrived."""
    tombstones, erasure = stored_tombstones(store) if only is None else only, Erasure()
    while True:
        positions, further = [erasure.doomed.positions.clear()], []
        for events in erasing.event_pages(store, _READ):
            erased, sessions = tombstones.cover(events)
            positions.append(events["position"].filter(erased))
            further += filter(tombstones.lacks, sessions)
        if not further:
            erasure.doomed.positions = pl.concat(positions)
            return _with_what_tombstones_cover(store, erasure)
        tombstones.add(further)
        erasure.tombstones += further


def of_rejected(store: Store, study: str | None) -> Erasure:
    return Erasure(Doomed(rejections=_rejected_where(store, lambda _, mentions: study in (None, mentions.study))))


def carry_out(store: Store, erasure: Erasure, dry_run: bool) -> Result:
    """Unless it is a dry run, the caller is `alone` in the store."""
    doomed = erasure.doomed
    tally = erasing.tally(store, doomed)
    counts = {
        "events": int(tally["events"].sum()),
        "snippets": int(tally["snippets"].sum()),
        "documents": sum(store.documents.state(name).revision for name in doomed.collections),
        "rejected_records": len(set(doomed.rejections)),
    }
    dropped = doomed.study if doomed.before is None else None
    anything = bool(any(counts.values()) or doomed.signatures or dropped)
    if anything and not dry_run:
        made = as_frame(erasure.tombstones)
        kept = pl.concat([erasing.tombstones(store), made])
        # People stay erased when their study is dropped and imported again, but its cut-off goes with it.
        kept = kept.filter(pl.col("timestamp").is_null() | pl.col("study").ne_missing(pl.lit(dropped, pl.String)))
        erasing.rewrite(store, doomed, kept.group_by("study", "name").agg(pl.max("timestamp")), made)
    picked = {} if erasure.sessions is None else {"sessions": erasure.sessions}
    whole = {"collections": doomed.collections} if dropped else {}
    return Result(
        studies=tally["study"].to_list(), **picked, **whole, **counts, found=anything, erased=anything and not dry_run
    )
