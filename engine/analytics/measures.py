"""The kept tables of the measures that every study has, and of its custom events."""

import hashlib
import inspect

import polars as pl

from ..replay.codes import CUSTOM
from ..replay.family import Family, owners
from ..replay.replay import Replay
from . import registry, search_measures, searches, suggestions, term_measures
from .registry import COUNTS


def measure_rows(replay: Replay) -> pl.DataFrame:
    values = (pl.Series(name, count(replay)).cast(pl.Float64).fill_nan(None) for name, count in COUNTS.items())
    return owners(replay).hstack(list(values))


def custom_rows(replay: Replay) -> pl.DataFrame:
    return replay.events.frame(replay.kinds == CUSTOM, "stream", "study", "name").group_by(pl.all()).len("value")


# Editing a measure rebuilds the kept values, with no version to remember to raise.
_SOURCE = "".join(map(inspect.getsource, (registry, search_measures, term_measures, searches, suggestions)))
MEASURED = Family(
    "measured", hashlib.sha256(_SOURCE.encode()).hexdigest(), searches.COLUMNS, {"measures": measure_rows}
)
COUNTED = Family("counted", "1", ("name",), {"counters": owners, "customs": custom_rows})
