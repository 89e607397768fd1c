"""Measures of query terms and suggestions."""

from functools import partial

import numpy as np

from ..arrays import Array
from ..replay.codes import INITIAL, SOURCES, SUGGESTED, SUGGESTION, SYSTEM
from ..replay.replay import Replay
from ..replay.tables import lives
from . import suggestions
from .registry import define_count, measure, ratio, total


@measure("suggestion_lists")
def suggestions_shown(replay: Replay) -> Array:
    """Suggested terms shown, over all lists."""
    rows = np.flatnonzero(replay.kinds == SUGGESTED)
    return total(replay, replay.sessions[rows], replay.events.at(rows, "terms").list.len().to_numpy())


@measure("suggestion_lists")
def suggestions_taken(replay: Replay) -> Array:
    """Suggestions that joined the query while their list was the latest."""
    return total(replay, replay.sessions[suggestions.taken(replay)["row"].to_numpy()])


ratio("suggestion_uptake", "suggestions_taken", "suggestions_shown", "The share of suggestions that were taken.")


def _episodes(replay: Replay, source: int | None, outcome: str) -> Array:
    life, sources = lives(replay), replay.query_terms.episodes.source
    chosen = {"added": True, "removed": life.removed, "at_risk": life.at_risk, "survived": life.at_risk & ~life.removed}
    return total(replay, life.session, (sources != INITIAL if source is None else sources == source) & chosen[outcome])


_WHOSE = ("of the first query", "typed after the first query", "picked from suggestions", "added by the system")
_NEEDS: dict[int | None, tuple[str, ...]] = {
    SUGGESTION: ("suggestion_lists", "picked_terms"),
    SYSTEM: ("automatic_terms",),
}
_OUTCOMES = {
    "added": "",
    "removed": " that were removed",
    "at_risk": " that had a chance to be removed",
    "survived": " that had a chance to be removed, and stayed",
}
for _source, _whose in [(None, "added after the first query"), *enumerate(_WHOSE)]:
    _prefix = "" if _source is None else f"{SOURCES[_source]}_"
    _needs = _NEEDS.get(_source, ("searches",))
    for _outcome, _meaning in _OUTCOMES.items():
        _count = partial(_episodes, source=_source, outcome=_outcome)
        _kind = "behaviour" if _outcome in ("added", "removed") else "part"
        define_count(f"{_prefix}terms_{_outcome}", f"Terms {_whose}{_meaning}.", _count, _needs, _kind)
    _rate = f"Of the terms {_whose} that had a chance to be removed, the share that stayed."
    ratio(f"{_prefix}retention_rate", f"{_prefix}terms_survived", f"{_prefix}terms_at_risk", _rate)
