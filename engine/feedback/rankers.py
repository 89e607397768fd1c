"""The rankers. Each returns a score for every candidate, or a dict of `score` and the parts to show beside it."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..errors import OstensiveError, unknown
from ..specs import Registry
from .blend import blend
from .counts import Counts

ranker: Registry[Array | dict[str, Array]] = Registry("ranker")

PROFILES: dict[str, Callable[[Counts, float], Array | float]] = {
    "linear": lambda counts, _: counts.iteration,
    # Counted back from the latest iteration, so that a long session cannot overflow.
    "exponential": lambda counts, base: base ** (counts.iteration - counts.highest(counts.iteration)),
    "flat": lambda _, __: 1.0,
    "latest": lambda counts, _: counts.iteration == counts.highest(counts.iteration),
}
"""The weight of each relevant document, by when it was found."""


def _cells(counts: Counts, r: Array, relevant: Array) -> tuple[Array, Array, Array, Array]:
    """Documents that are relevant with the term, relevant without it, other with it, and other without it."""
    without = relevant - r
    # A session's snippet can hold a term that the collection's text lacks, so a cell could go below zero.
    return r, without, np.maximum(counts.n - r, 0), np.maximum(counts.N - counts.n - without, 0)


def _log_odds(cells: tuple[Array, Array, Array, Array], smoothing: float) -> Array:
    if smoothing < 1e-9:
        raise OstensiveError("smoothing should be above 0: without it, F4 divides by zero for the best terms.")
    r, without, elsewhere, neither = cells
    return np.log((r + smoothing) * (neither + smoothing) / ((elsewhere + smoothing) * (without + smoothing)))


@ranker
def f4po(counts: Counts, smoothing: float = 0.5, profile: str = "linear", base: float = 2.0) -> dict[str, Array]:
    """`partial` times `ostensive`: terms of very relevant, recently found documents come first."""
    by_degree, by_recency = partial(counts, smoothing), ostensive(counts, profile, base)
    return {"score": by_degree * by_recency, "partial": by_degree, "ostensive": by_recency}


@ranker
def f4(counts: Counts, smoothing: float = 0.5) -> Array:
    """Robertson and Sparck Jones: ln((r + s)(N - n - R + r + s) / ((n - r + s)(R - r + s))), s the smoothing."""
    return _log_odds(_cells(counts, counts.r, counts.R), smoothing)


@ranker
def partial(counts: Counts, smoothing: float = 0.5) -> Array:
    """`f4`, with r and R as sums of degrees."""
    return _log_odds(_cells(counts, counts.containing(counts.degree), counts.total(counts.degree)), smoothing)


@ranker
def ostensive(counts: Counts, profile: str = "linear", base: float = 2.0) -> Array:
    """The share of the relevant documents that contain the term, each weighted by its iteration j. The profile is
    linear (j), exponential (base to the power j), flat, or latest (only the last iteration that found any)."""
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    if base < 1:
        raise OstensiveError(f"base should be at least 1, not {base:g}.")
    weights = PROFILES[profile](counts, base)
    return counts.containing(weights) / counts.total(weights)


@ranker
def wpq(counts: Counts, smoothing: float = 0.5) -> dict[str, Array]:
    """Robertson's selection value: `f4` times (p - q), the shares of relevant and of other documents with the term."""
    cells = _cells(counts, counts.r, counts.R)
    r, _, elsewhere, neither = cells
    weight, p, q = _log_odds(cells, smoothing), r / counts.R, elsewhere / np.maximum(elsewhere + neither, 1)
    return {"score": weight * (p - q), "f4": weight, "p": p, "q": q}


@ranker
def porter(counts: Counts) -> Array:
    """Porter's difference of shares: r / R - n / N."""
    return counts.r / counts.R - counts.n / max(counts.N, 1)


@ranker
def emim(counts: Counts) -> Array:
    """Expected mutual information of term and relevance: the sum of p ln(p / (row * column)) over the four cells, with
    the two cells in which they disagree subtracted."""
    r, without, elsewhere, neither = _cells(counts, counts.r, counts.R)
    having, lacking, others = r + elsewhere, without + neither, elsewhere + neither
    size = counts.R + others

    def information(cell: Array, row: Array, column: Array) -> Array:
        # Cells are whole numbers, so the floors act only on an empty cell, which adds nothing.
        return cell * np.log(np.maximum(cell, 1) * size / np.maximum(row * column, 1))

    agreeing = information(r, counts.R, having) + information(neither, others, lacking)
    return (agreeing - information(without, counts.R, lacking) - information(elsewhere, others, having)) / size


@ranker
def offer(counts: Counts, smoothing: float = 0.5) -> dict[str, Array]:
    """Robertson's offer weight: r times `f4`."""
    weight = f4(counts, smoothing)
    return {"score": counts.r * weight, "f4": weight}


@ranker
def bo1(counts: Counts) -> Array:
    """Bose-Einstein divergence from randomness: tf log2((1 + m) / m) + log2(1 + m), with m = cf / N."""
    mean = np.maximum(counts.cf, counts.tf) / max(counts.N, 1)
    return counts.tf * np.log2(1 + 1 / mean) + np.log2(1 + mean)


@ranker
def kl(counts: Counts) -> dict[str, Array]:
    """Kullback-Leibler: p log2(p / q), with p and q the term's shares of the relevant and of the collection's words."""
    words = counts.total(counts.length)
    p, q = counts.tf / words, np.maximum(counts.cf, counts.tf) / np.maximum(counts.tokens, words)
    return {"score": p * np.log2(p / q), "p": p, "q": q}


@ranker
def rm3(counts: Counts, original: float = 0.5, mu: float = 1000.0) -> dict[str, Array]:
    """The relevance model: the mean of tf / length, with each document weighted by the query's likelihood under its
    model (Dirichlet prior `mu`), mixed with the query itself, which gets the share `original`."""
    if original > 1 or mu < 1e-9:
        raise OstensiveError("In rm3, original should be from 0 to 1, and mu above 0.")
    asked = np.flatnonzero(counts.in_query.take(counts.contained))
    background = np.maximum(counts.cf[counts.contained[asked]], 1) / max(counts.tokens, 1)
    gains = np.log1p(counts.frequency[asked] / (mu * background))
    # The log likelihood, less the part that all of a session's documents share.
    likelihood = np.bincount(np.searchsorted(counts.ends, asked, "right") - 1, gains, len(counts.degree))
    likelihood = likelihood - counts.query_sizes[counts.session_of] * np.log(counts.length + mu)
    weights = np.exp(likelihood - counts.highest(likelihood))
    model = counts.occurrences(weights / np.maximum(counts.length, 1)) / counts.total(weights)
    query = counts.in_query / counts.per_candidate(np.maximum(counts.query_sizes, 1))
    return {"score": original * query + (1 - original) * model, "query": query, "model": model}


@ranker
def rocchio(counts: Counts, alpha: float = 1.0, beta: float = 0.75, gamma: float = 0.15) -> dict[str, Array]:
    """alpha times the query's vector, plus beta times the mean relevant document's, minus gamma times the mean of those
    judged not relevant. Vectors are tf-idf of unit length. Terms whose weight is not above 0 are dropped."""
    query, positive, negative = counts.query_vector, counts.centroid, counts.negative_centroid
    weight = alpha * query + beta * positive - gamma * negative
    score = np.where(weight > 1e-12, weight, np.nan)
    return {"score": score, "query": query, "positive": positive, "negative": negative}


ranker(blend)
