"""Running the caller's own rankers while a server holds the log.

The server performs the operation with stand-ins, and answers with the counts for which it has no scores. The caller
scores those and asks again. Only numbers and terms travel, never code.
"""

import hashlib
import io
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from ..arrays import Array
from ..errors import OstensiveError
from ..given import several
from ..notes import listening, note
from ..results import Result
from ..specs import Spec
from .counts import Counts
from .own import OWN
from .rankers import ranker

MAX_POSTINGS = 5_000_000
_ROUNDS = 6
_SENT = (
    "offsets", "document_offsets", "degree", "iteration", "N", "tokens", "contained", "frequency", "ends", "n", "cf",
    "negative_centroid", "query_vector", "in_query", "tried", "query_sizes",
)  # fmt: skip
_WANTED = {"key": pl.String, "ranker": pl.String, "counts": pl.Binary}
_SCORES = {"key": pl.String, "parts": pl.List(pl.String), "values": pl.List(pl.Float64)}


def own_among(arguments: dict[str, Any]) -> dict[str, Spec]:
    """The caller's rankers that these arguments name, by the text that names them."""
    named = arguments.get("ranker") or []
    specs = {}
    for text in several(named):
        # The operation reports a mistake itself, unless only this process knows the ranker.
        with suppress(OstensiveError):
            specs[text] = ranker.parse(text.partition("(")[0])
    return {text: ranker.parse(text) for text, spec in specs.items() if spec.name in OWN}


def through_server(with_scores: Callable[..., Any], operation: str, arguments: dict[str, Any]) -> Any:
    own = own_among(arguments)
    qrels = arguments.pop("qrels", None)
    described = [(text, str(spec), spec.formula.__doc__) for text, spec in own.items()]
    request, scores = json.dumps({"arguments": arguments, "rankers": described}, default=int), []
    for _ in range(_ROUNDS):
        answer = with_scores(operation, request, scores=pl.DataFrame(scores, _SCORES, orient="row"), qrels=qrels)
        if not isinstance(answer, dict) or "wanted_counts" not in answer:
            return answer
        for key, text, packed in answer["wanted_counts"].iter_rows():
            parts = own[text](_unpacked(packed))
            scores.append((key, list(parts), pl.Series(np.concatenate(list(parts.values())))))
    raise OstensiveError("The log changed every time before your ranker's scores reached the server. Try again.")


def with_stand_ins(perform: Callable[[], Any], rankers: list[list[str]], scores: pl.DataFrame | None) -> Any:
    """In the server: the operation's result if every score was given, and otherwise the counts still to be scored."""
    scores = pl.DataFrame(schema=_SCORES) if scores is None else scores
    given = {key: row for row, key in enumerate(scores["key"])}
    wanted: dict[str, tuple[str, str, bytes]] = {}
    postings = [0]

    def stand_in(text: str, spelled: str, description: str) -> Spec:
        def formula(counts: Counts) -> dict[str, Array]:
            if not len(counts.n):
                return {"score": np.empty(0)}
            packed = _packed(counts)
            key = hashlib.blake2b(spelled.encode() + packed, digest_size=16).hexdigest()
            if key in given:
                parts, values = scores["parts"][given[key]], scores["values"][given[key]].to_numpy()
                return dict(zip(parts, values.reshape(len(parts), len(counts.n)), strict=True))
            wanted[key] = (key, text, packed)
            postings[0] += len(counts.contained)
            if postings[0] > MAX_POSTINGS:
                raise OstensiveError(
                    f"Through a server, your own rankers can score documents with up to {MAX_POSTINGS:,} terms in all. "
                    "Ask about fewer sessions, or work on an export."
                )
            return {"score": np.zeros(len(counts.n))}

        formula.__doc__ = description
        return Spec(spelled, formula, ())

    notes: list[str] = []
    with ranker.also({text: stand_in(text, *rest) for text, *rest in rankers}), listening(notes.append):
        result = perform()
    if wanted:
        return Result(wanted_counts=pl.DataFrame(list(wanted.values()), _WANTED, orient="row"))
    for message in notes:
        note(message)
    return result


def _packed(counts: Counts) -> bytes:
    file = io.BytesIO()
    for name in _SENT:
        np.save(file, getattr(counts, name))
    return file.getvalue() + " ".join(counts.spelling.tolist()).encode()


def _unpacked(packed: bytes) -> Counts:
    file, counts = io.BytesIO(packed), Counts.__new__(Counts)
    for name in _SENT:
        values = np.load(file, allow_pickle=False)
        setattr(counts, name, values if values.ndim else values.item())
    vars(counts)["spelling"] = np.array(file.read().decode().split(" "))
    return counts
