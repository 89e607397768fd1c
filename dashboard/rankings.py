"""The session page's rankers: side by side, explained, and through time."""

from typing import Any

import polars as pl
import streamlit as st

from ..engine import Workspace
from ..engine.feedback.evidence import evidence_kind
from . import address, charts
from .columns import Column, brief, score
from .display import notices, put, show, side_by_side
from .exhibit import Exhibit

TABS = ("Side by side", "Why this term", "Through time")
TOP = 20
NO_TERMS = "No terms: nothing counts as relevant yet, or its text is unknown."
EVIDENCE_HELP = "What counts as relevant. `auto` uses judgements while a relevant one stands, and otherwise clicks."
RANKER_HELP = "Choose any, or type one with parameters, such as `rocchio(beta=0.5)`."


def choose_rankers(workspace: Workspace, default: list[str]) -> list[str]:
    known = workspace.rankers()["ranker"].to_list()
    return address.choices("Rankers", "ranker", known, default, accept_new_options=True, help=RANKER_HELP) or default


def choose_evidence() -> str:
    kinds = list(evidence_kind.formulas)
    return address.choice("Evidence", "evidence", kinds, accept_new_options=True, help=EVIDENCE_HELP, width=140)


def rankings(workspace: Workspace, study: str, session: str, at: int) -> None:
    with st.container(horizontal=True):
        rankers, evidence = choose_rankers(workspace, ["f4po", "f4"]), choose_evidence()
    with st.container(horizontal=True, vertical_alignment="center"):
        tab = address.tab(TABS)
        new = address.switch("New terms only", "new")
    question = {"session": session, "study": study, "evidence": evidence, "new": new}
    if tab == "Side by side":
        _side_by_side({name: workspace.terms(ranker=name, at=at, top=TOP, **question) for name in rankers})
        return
    controls = st.container(horizontal=True)
    with controls:
        ranker = address.choice("Ranker", "shown", rankers, width=200)
    if tab == "Through time":
        _through_time(workspace.term_history(ranker=ranker, top=6, **question), ranker, at)
    elif terms := workspace.terms(ranker=ranker, at=at, top=TOP, **question)["term"].to_list():
        with controls:
            term = address.choice("Term", "term", terms, accept_new_options=True, width=200)
        _explained(workspace.explain(term=term, ranker=ranker, at=at, **question))
    else:
        notices([NO_TERMS], "empty")


def _side_by_side(lists: dict[str, pl.DataFrame]) -> None:
    shared = set.intersection(*(set(terms["term"]) for terms in lists.values())) if len(lists) > 1 else set()

    def listed(ranker: str, terms: pl.DataFrame) -> Exhibit:
        return Exhibit(
            ranker,
            terms,
            f"Relevant documents: {terms['relevant'][0]}, by {terms['evidence'][0]}." if terms.height else "",
            shown=("rank", "term", "score"),
            links={"term": lambda row: address.here("session", tab=TABS[1], shown=ranker, term=row["term"])},
            marked=lambda row: row["term"] in shared,
            bar="score",
            empty=NO_TERMS,
        )

    side_by_side(*(listed(*each) for each in lists.items()), least=185)
    put("remark", "Click a term to see why it scores as it does. Shaded terms are in every list.")


def _explained(why: Any) -> None:
    place = "is not a candidate here" if why.rank is None else f"is number {why.rank:,}, with {score(why.score)}"
    notices([f"“{why.term}” {place}."], "finding")
    parts = [f"{name} = {score(value)}" for name, value in why.parts.iter_rows() if value is not None]
    put("remark", " ".join([why.formula.replace("`", ""), *[f"Here {', '.join(parts)}."] * bool(parts)]))
    show(
        Exhibit(
            "Documents behind it",
            why.documents,
            "The evidence at this moment. Shaded ones contain the term.",
            shown=(
                "title",
                "doc_id",
                *["source"] * (why.documents["source"].n_unique() > 1),
                "iteration",
                "degree",
                "occurrences",
            ),
            marked=lambda row: row["contains"],
        )
    )
    show(Exhibit("Counts", why.counts, columns={"value": Column("Value", write=brief)}))
    show(Exhibit("By iteration", why.iterations, shown=("iteration", "relevant", "containing")))


def _through_time(history: pl.DataFrame, ranker: str, at: int) -> None:
    show(
        Exhibit(
            f"How terms rise and fall under {ranker}",
            history,
            "Terms that were ever in the top six. Each number is the term's rank after that event; stronger colour is "
            "higher. The present moment is outlined.",
            charts.rank_grid(history, at),
            shown=("at", "iteration", "event", "term", "rank", "score"),
            empty=NO_TERMS,
            folded=True,
        )
    )
