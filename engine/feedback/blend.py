"""The ranker that reads the whole log: relevant documents, the result lists seen, and earlier sessions."""

import numpy as np

from ..arrays import Array, offsets_of
from ..errors import OstensiveError
from ..replay.replay import Replay
from ..text.bags import Bags
from .counts import Counts
from .evidence import CLICKED, REFORMULATION, RELEVANT, SEEN, Evidence, listed, merged, result_lists, unjudged_clicks
from .relevant import ENTRY_FIELDS, Feedback, Relevant

LISTS, RESULTS = 20, 20
"""It reads so many results of each of a session's latest so many lists."""
CLICK_DEGREE = 0.5


def blend(
    counts: Counts, relevant: float = 2.0, seen: float = 1.0, log: float = 5.0, decay: float = 0.8
) -> dict[str, Array]:
    """Combines the relevant and clicked documents, the results that were seen, and the terms that earlier sessions
    added to similar queries. A document gives idf * tf / (tf + 1), times its degree and `decay` for each iteration
    since; the two sums are scaled so that the best new term has 1. Earlier sessions give the share of them, weighted
    by similarity, that added the term. Terms that the searcher has dropped are not offered again."""
    if decay > 1:
        raise OstensiveError(f"decay in blend should be from 0 to 1, not {decay:g}.")
    source, ages = counts.documents.source, counts.highest(counts.iteration) - counts.iteration
    weights = counts.degree * decay**ages
    marked = counts.idf * counts.saturated(relevant * weights * ((source == RELEVANT) | (source == CLICKED)))
    shown = counts.idf * counts.saturated(seen * weights * (source == SEEN))
    offered = ~counts.tried & counts.collection.index.vocabulary.suggestible.values[counts.word]
    filled = np.diff(counts.offsets) > 0
    scale = np.zeros(len(filled))
    scale[filled] = np.maximum.reduceat((marked + shown) * offered, counts.offsets[:-1][filled])
    scale = counts.per_candidate(np.where(scale > 0, scale, 1.0))
    marked, shown = marked / scale, shown / scale
    share, sessions = counts.precedents
    score = marked + shown + log * share
    return {
        "score": np.where((score > 0) & (counts.in_query | ~counts.tried), score, np.nan),
        "from_relevant": marked,
        "from_results": shown,
        "from_log": log * share,
        "earlier_sessions": sessions,
    }


def widened(replay: Replay, evidence: Evidence, with_clicks: bool) -> Evidence:
    """The evidence, with the results seen and, if asked, the clicks that its judgements displaced."""
    parts = [evidence]
    if with_clicks:
        judged = np.array([used == "judgements" for used in evidence.used], bool)
        parts.append(unjudged_clicks(replay, judged * CLICK_DEGREE)._replace(source=CLICKED))
    rows, results_rows = result_lists(replay)
    sessions = -replay.sessions[rows]
    recent = np.arange(len(rows)) - np.searchsorted(sessions, sessions) < LISTS
    parts.append(listed(replay, rows[recent], results_rows[recent], RESULTS, spare_rejected=True)._replace(source=SEEN))
    return merged(parts)


def with_precedents(feedback: Feedback) -> Feedback:
    """Each session gets one more text, of the words that earlier sessions added, so that those are candidates too."""
    documents, precedents = feedback.relevant, feedback.precedents
    assert precedents is not None
    old, sessions = documents.snippets, len(documents.offsets) - 1
    snippets = Bags(
        np.append(old.offsets, precedents.offsets[1:] + old.offsets[-1]),
        np.append(old.words, precedents.words),
        np.append(old.counts, np.ones(len(precedents.words), np.uint16)),
    )
    added = (~(len(old.offsets) - 1 + np.arange(sessions)), 0.0, 0, REFORMULATION, -1)
    entries = {
        name: np.insert(getattr(documents, name), documents.offsets[1:], values)
        for name, values in zip(ENTRY_FIELDS, added, strict=True)
    }
    offsets = offsets_of(np.diff(documents.offsets) + 1)
    return feedback._replace(relevant=Relevant(offsets, **entries, doc_ids=documents.doc_ids, snippets=snippets))
