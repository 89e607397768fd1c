"""Ranking the terms of every session in a replay."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
import polars as pl

from ..arrays import FEW, Array, offsets_of
from ..errors import OstensiveError
from ..kernel import KERNELS
from ..parallel import ahead
from ..replay.replay import Replay
from ..specs import Spec
from .basis import bases_of
from .blend import widened, with_precedents
from .evidence import Evidence, evidence_kind
from .known import Known
from .policies import policy
from .rankers import ranker
from .relevant import Feedback, feedback_of
from .scoring import Chosen, Scored, score

# Sessions are scored a few at a time, so that a formula's arrays stay in the processor's cache.
POSTINGS_AT_ONCE = 60_000
_DTYPES = {np.dtype(np.int64): pl.Int64, np.dtype(np.float64): pl.Float64}


@dataclass(frozen=True)
class Question:
    ranker: Spec
    evidence: Spec[Evidence]
    top: int = 20
    new: bool = False
    policy: Spec[Chosen] | None = None
    """Chooses the terms in place of `top` and `new`."""

    @classmethod
    def parse(
        cls, ranker_spec: str, evidence_spec: str, top: int = 20, new: bool = False, policy_spec: str | None = None
    ) -> "Question":
        if top < 1:
            raise OstensiveError(f"--top should be at least 1, not {top}.")
        chosen_by = None if policy_spec is None else policy.parse(policy_spec)
        return cls(ranker.parse(ranker_spec), evidence_kind.parse(evidence_spec), top, new, chosen_by)

    @property
    def reads_log(self) -> bool:
        return self.ranker.name == "blend"

    @property
    def columns(self) -> tuple[str, ...]:
        """What it reads besides replay's own columns."""
        return ("results",) if self.reads_log or self.evidence.name == "pseudo" else ()

    def choose(self, scored: Scored) -> Chosen:
        return self.policy(scored) if self.policy else scored.best(self.top, self.new)


@dataclass(frozen=True)
class Ranking:
    session: Array
    """For each ranked term, the index of its session."""
    terms: dict[str, Array | pl.Series]
    """The columns `rank`, `term`, `score` and the ranker's parts."""
    about: dict[str, Array | list[str]]
    """For each session: `evidence`, `relevant` (R), `unknown_text` (relevant but left out) and `basis`."""

    def frame(self, **more_about: pl.Series) -> pl.DataFrame:
        terms = [_series(name, values) for name, values in self.terms.items()]
        if len(self.about["basis"]) == 1:
            # Several times quicker than making and gathering columns, which is much of the time that one session takes.
            about = [*more_about.values(), *(_single(name, values[0]) for name, values in self.about.items())]
            about = [values.new_from_index(0, len(self.session)) for values in about]
        else:
            about = [*more_about.values(), *(_series(name, values) for name, values in self.about.items())]
            about = [values.gather(self.session) for values in about]
        leading = [values.alias(name) for name, values in zip(more_about, about, strict=False)]
        return pl.DataFrame([*leading, *terms, *about[len(leading) :]])


def _series(name: str, values: Array | list[str] | pl.Series) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if isinstance(values, list):
        return pl.Series(name, values, pl.String)
    if len(values) < FEW and (dtype := _DTYPES.get(values.dtype)):  # Polars is slower to look an array over.
        return pl.Series(name, values.tolist(), dtype)
    return pl.Series(name, values)


@lru_cache(maxsize=1024)
def _single(name: str, value: str | int) -> pl.Series:
    return pl.Series(name, [value], pl.String if isinstance(value, str) else pl.Int64)


def evidence_in(replay: Replay, question: Question) -> Evidence:
    return replay.kept(question.evidence, lambda: question.evidence(replay))


def feedback_in(replay: Replay, question: Question, known: Known) -> Iterator[tuple[Array, Feedback]]:
    """For each collection, its sessions and their feedback."""
    evidence = evidence_in(replay, question)
    if question.reads_log:
        narrow, with_clicks = evidence, question.evidence.name == "auto"
        evidence = replay.kept((question.evidence, "widened"), lambda: widened(replay, narrow, with_clicks))
    for sessions, collection in known.collections(replay):
        feedback = feedback_of(replay, evidence, sessions, collection)
        if question.reads_log and len(sessions):
            feedback = with_precedents(feedback._replace(precedents=known.precedents(replay, sessions, collection)))
        yield sessions, feedback


def rank(replay: Replay, question: Question, known: Known, workers: int = 1) -> Ranking:
    with_text, bases = np.zeros(len(replay), np.int64), np.empty(len(replay), object)
    parts: list[dict[str, Array]] = []
    spelled: list[pl.Series] = []
    for sessions, feedback in feedback_in(replay, question, known):
        with_text[sessions] = feedback.relevant.counted()
        bases[sessions] = list(map(str, bases_of(replay, sessions, feedback)))
        ranked = partial(_ranked, question, sessions, feedback)
        found = list(ahead(ranked, batches(feedback), workers))
        spelled.append(feedback.collection.index.vocabulary.spelled(_joined([part.pop("term") for part in found])))
        parts += found
    # A user's ranker is not asked about sessions without candidates, so those do not have its parts.
    parts = [part for part in parts if len(part["rank"])] or parts
    columns = {name: _joined([part[name] for part in parts]) for name in parts[0]}
    words = spelled[0] if len(spelled) == 1 else pl.concat(spelled)
    evidence = evidence_in(replay, question)
    about = {
        "evidence": evidence.used,
        "relevant": with_text,
        "unknown_text": np.bincount(evidence.session, minlength=len(replay)) - with_text,
        "basis": bases.tolist(),
    }
    return Ranking(columns.pop("session"), {"rank": columns.pop("rank"), "term": words, **columns}, about)


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _ranked(question: Question, sessions: Array, feedback: Feedback, batch: tuple[int, int]) -> dict[str, Array]:
    scored = score(feedback, question.ranker, *batch)
    offsets, chosen = question.choose(scored)
    sizes = offsets[1:] - offsets[:-1]
    ranks = np.arange(1, len(chosen) + 1) - offsets[:-1].repeat(sizes)
    values = {name: values[chosen] for name, values in scored.parts.items()}
    owners = sessions[slice(*batch)].repeat(sizes)
    return {"session": owners, "rank": ranks, "term": scored.counts.words_of(chosen), **values}


def batches(feedback: Feedback) -> Iterator[tuple[int, int]]:
    """Ranges of sessions to score together."""
    relevant = feedback.relevant
    sessions, cuts = len(relevant.offsets) - 1, []
    if sessions > 1:
        postings = offsets_of(relevant.sizes(feedback.collection.bags))[relevant.offsets]
        if postings[-1] > 2 * POSTINGS_AT_ONCE:
            compile_ranking()
        cuts = (np.flatnonzero(np.diff(postings[:-1] // POSTINGS_AT_ONCE)) + 1).tolist()
    return pairwise([0, *cuts, sessions])


def compile_ranking() -> None:
    """A long job is cut into small steps, none of which would get its loops compiled."""
    for kernel in KERNELS:
        if kernel.interpreted.__module__.startswith(__package__ or ""):
            kernel.compiled()
