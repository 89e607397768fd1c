"""The token that names exactly what a ranking was computed from. It means the same in any copy of the log."""

import re
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import OstensiveError
from ..replay.replay import Replay
from .relevant import Feedback


class Basis(NamedTuple):
    arrived_by: int
    """The latest arrival key among the session's records."""
    records: int
    revision: int
    """The collection's."""
    digest: int
    """Of the records' ids, which shows whether a store has the same ones."""
    study: tuple[int, int] | None = None
    """Where other sessions were read: the study's latest arrival, and a digest of what was used."""

    def __str__(self) -> str:
        own = f"{self.arrived_by:x}-{self.records}-{self.revision}-{self.digest:08x}"
        return f"{own}-{self.study[0]:x}-{self.study[1]:08x}" if self.study else own

    @classmethod
    def parse(cls, token: str) -> "Basis":
        arrival, number, digest = "([0-9a-f]{1,15})", "([0-9]{1,12})", "([0-9a-f]{8})"
        match = re.fullmatch(f"{arrival}-{number}-{number}-{digest}(?:-{arrival}-{digest})?", token.strip())
        if not match:
            raise OstensiveError(f"{token[:80]!r} is not a basis. Use the `basis` that came with a ranking.")
        study = (int(match[5], 16), int(match[6], 16)) if match[5] else None
        return cls(int(match[1], 16), int(match[2]), int(match[3]), int(match[4], 16), study)


def bases_of(replay: Replay, sessions: Array, feedback: Feedback) -> list[Basis]:
    """The basis of each of the sessions whose feedback this is."""
    arrivals, records, digests = fingerprints(replay)[:, sessions].tolist()
    found, revisions = feedback.precedents, repeat(feedback.collection.statistics.revision)
    studies = repeat(None) if found is None else zip(repeat(found.arrived_by), found.digests.tolist())
    return list(map(Basis, arrivals, records, revisions, digests, studies))


def fingerprints(replay: Replay) -> Array:
    """Three rows, with each session's latest arrival, number of records and digest."""
    return replay.kept("fingerprints", lambda: _fingerprints(replay))


def _fingerprints(replay: Replay) -> Array:
    events, filled = replay.events, np.diff(replay.offsets) > 0
    arrivals, digests = np.zeros(len(replay), np.int64), np.zeros(len(replay), np.uint64)
    if filled.any():
        starts = replay.offsets[:-1][filled]
        arrived = events.numbers("horizon" if "horizon" in events else "log_arrival")
        arrivals[filled] = np.maximum.reduceat(arrived, starts)
        digests[filled] = np.add.reduceat(events.numbers("id_low"), starts) & np.uint64(0xFFFFFFFF)
    return np.array([arrivals, np.diff(replay.offsets), digests.astype(np.int64)])
