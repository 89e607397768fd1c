from typing import BinaryIO

import polars as pl
import streamlit as st

from ...engine.results import Result
from ...ingest.collections.judgements import read_qrels
from .. import address, charts
from ..columns import Column, column, percent, score
from ..display import notices, show, side_by_side
from ..exhibit import Exhibit
from ..page import page
from ..rankings import choose_evidence, choose_rankers
from ..selection import Selection

SIZES = ("200", "1000", "10000", "all")
SHARES = {
    "low": Column("95% from", write=percent),
    "high": Column("95% to", write=percent),
    "steps": Column("Steps", "Moments at which the searcher went on to add a term that was new to the session."),
    "hit_at_10": Column("Hit@10", "How often a term added next was among the top 10 new terms.", percent),
    "overlap": Column("Overlap", write=percent),
    "shared": Column("Terms shared"),
}


@page("What if", "alt_route", 70, about="study", follows=False)
def what_if(view: Selection) -> None:
    """Replay the study under other rankers, each knowing only what was known at the time."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rankers, evidence = choose_rankers(view.workspace, ["f4po", "f4", "rocchio", "blend"]), choose_evidence()
        size = address.choice("Latest sessions", "latest", SIZES, "1000", width=140)
        with st.popover("Judgements", icon=":material/upload_file:"):
            qrels = st.file_uploader("TREC qrels by task, to see how well the expanded queries would have retrieved")
        pressed = st.button("Replay", type="primary", icon=":material/play_arrow:")
    question = (view.study, rankers, evidence, size, qrels and qrels.file_id)
    if pressed:
        latest = int(size) if size in SIZES[:-1] else None
        answer = view.workspace.whatif(
            study=view.study, ranker=rankers, evidence=[evidence], sessions=latest, qrels=_read(qrels)
        )
        st.session_state["what if"] = question, answer
    asked, answer = st.session_state.get("what if", (None, None))
    if answer is not None and asked == question:
        _results(answer)
    else:
        notices(["Press Replay to see how often each ranker would have suggested what searchers added next."], "empty")


def _read(qrels: BinaryIO | None) -> pl.DataFrame | None:
    if qrels is None:
        return None
    qrels.seek(0)
    return read_qrels(qrels)


def _results(result: Result) -> None:
    hits, overlap, differences = result.hits.drop_nulls("hit_at_10"), result.overlap, result.differences
    pairs = overlap.with_columns(pair=overlap["a"] + " and " + overlap["b"]).drop_nulls("overlap")
    side_by_side(
        Exhibit(
            "Would it have suggested the next term?",
            hits,
            f"How often a term that the searcher added next was in the top 10, over {result.sessions:,} sessions.",
            charts.intervals(hits, "ranker", ("hit_at_10", "low", "high"), "Hit@10", ".0%", from_zero=True),
            shown=("ranker", "steps", "people", "hit_at_10", "low", "high"),
            columns=SHARES,
            empty="No searcher added a new term after finding something relevant, so there is nothing to predict.",
        ),
        Exhibit(
            "How alike are their lists?",
            overlap,
            "The share of the top 20 terms that two rankers have in common.",
            charts.intervals(pairs, "pair", ("overlap", "low", "high"), "Overlap", ".0%", from_zero=True),
            columns=SHARES,
            empty="This needs two rankers, and sessions with relevant documents whose text is known.",
            folded=True,
        ),
    )
    scores = {name: column(name)._replace(write=score) for name in ("mean", "difference", "low", "high")}

    def retrieved(rows: pl.DataFrame) -> Exhibit:
        chart = charts.intervals(rows, "ranker", ("mean", "low", "high"), "Mean")
        about = "How the expanded query does on documents that the searcher had not yet seen."
        return Exhibit(f"Retrieval: {rows['measure'][0]}", rows, about, chart, columns=scores, folded=True)

    if "retrieval" in result and result.retrieval.height:
        side_by_side(*map(retrieved, result.retrieval.partition_by("measure")), least=320)
    if differences.height:
        about = "The difference is A minus B. One whose interval leaves out zero is unlikely to be chance."
        show(Exhibit("Differences from the first ranker", differences, about, columns=scores))
