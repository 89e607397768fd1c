"""Defining a measure: a number for each session, which every comparison, filter, listing and page then offers."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from ..arrays import Array
from ..replay.replay import Replay

Count = Callable[[Replay], Array | pl.Series]
Defined = TypeVar("Defined", bound=Callable[..., object])


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    description: str
    value: pl.Expr
    """Over the columns of the kept tables."""
    kind: str = "behaviour"
    """Or `ratio`, `part` (of interest only as a ratio's), `rating`, `query rating` or `custom`."""
    needs: tuple[str, ...] = ()
    """Counts of the table `sessions`. In a study where all of them are 0, the measure was not logged."""
    parts: tuple["Measure", "Measure"] | None = None
    """A ratio's numerator and denominator."""


MEASURES: dict[str, Measure] = {}
COUNTS: dict[str, Count] = {}
"""The measures that take a replay. Each is a column of the kept table `measures`."""


def _described(function: Callable[..., object]) -> str:
    return " ".join((inspect.getdoc(function) or "").split())


def define_count(name: str, description: str, count: Count, needs: tuple[str, ...], kind: str = "behaviour") -> None:
    COUNTS[name] = count
    MEASURES[name] = Measure(name, description, pl.col(name), kind, needs)


def measure(*needs: str, kind: str = "behaviour") -> Callable[[Defined], Defined]:
    """Register a function from a replay to a value for each of its sessions, NaN or null where there is none."""

    def define(function: Defined) -> Defined:
        define_count(function.__name__, _described(function), function, needs, kind)  # pyright: ignore[reportArgumentType]
        return function

    return define


def formula(name: str, description: str, value: pl.Expr, *needs: str) -> None:
    """Register a measure that follows from the columns of the table `sessions`, or from other measures."""
    MEASURES[name] = Measure(name, description, value, needs=needs)


def ratio(name: str, numerator: str, denominator: str, description: str) -> None:
    """Register one measure divided by another, which is reported pooled as well as by person."""
    above, below = MEASURES[numerator], MEASURES[denominator]
    value = pl.when(below.value > 0).then(above.value / below.value)
    MEASURES[name] = Measure(name, description, value, "ratio", parts=(above, below))


def total(replay: Replay, sessions: Array, values: Array | None = None) -> Array:
    """For each session, the sum of its values, or else their number."""
    return np.bincount(sessions, values, len(replay)).astype(np.float64)


def mean(replay: Replay, sessions: Array, values: Array) -> Array:
    counts = total(replay, sessions)
    return total(replay, sessions, values) / np.where(counts > 0, counts, np.nan)
