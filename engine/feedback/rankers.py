"""The rankers. Each returns a score for every candidate, or a dict of `score` and the parts to show beside it."""

import numpy as np

from ..arrays import Array
from ..errors import OstensiveError
from ..specs import Registry
from .counts import Counts

ranker: Registry[Array | dict[str, Array]] = Registry("ranker")


def _log_odds(counts: Counts, weights: Array | float, smoothing: float) -> Array:
    if smoothing < 1e-9:
        raise OstensiveError("smoothing should be above 0: without it, F4 divides by zero for the best terms.")
    r = counts.containing(weights)
    without = counts.total(weights) - r
    # A session's snippet can hold a term that the collection's text lacks, so a cell could go below zero.
    elsewhere, neither = np.maximum(counts.n - r, 0), np.maximum(counts.N - counts.n - without, 0)
    return np.log((r + smoothing) * (neither + smoothing) / ((elsewhere + smoothing) * (without + smoothing)))


@ranker
def f4po(counts: Counts, smoothing: float = 0.5) -> dict[str, Array]:
    """`partial` times `ostensive`: terms of very relevant, recently found documents come first."""
    by_degree, by_recency = partial(counts, smoothing), ostensive(counts)
    return {"score": by_degree * by_recency, "partial": by_degree, "ostensive": by_recency}


@ranker
def f4(counts: Counts, smoothing: float = 0.5) -> Array:
    """Robertson and Sparck Jones: ln((r + s)(N - n - R + r + s) / ((n - r + s)(R - r + s))), s the smoothing."""
    return _log_odds(counts, 1.0, smoothing)


@ranker
def partial(counts: Counts, smoothing: float = 0.5) -> Array:
    """`f4`, with r and R as sums of degrees."""
    return _log_odds(counts, counts.degree, smoothing)


@ranker
def ostensive(counts: Counts) -> Array:
    """The share of the relevant documents that contain the term, each weighted by its iteration."""
    return counts.containing(counts.iteration) / counts.total(counts.iteration)
