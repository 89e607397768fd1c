"""What became of the terms that entered queries."""

import polars as pl

from .. import charts
from ..columns import Column, percent
from ..exhibit import Exhibit
from ..selection import Selection

NO_TERMS = "No terms were added to queries in these sessions."
SOURCES = {
    "initial": "in the first query",
    "user": "typed later",
    "suggestion": "picked from a list",
    "system": "added automatically",
}


def by_source(view: Selection) -> Exhibit:
    table = view.workspace.retention(by=[view.by], **view.scope)
    sources = ", ".join(f"{name} ({meaning})" for name, meaning in SOURCES.items())
    # The engine renames the split where it is an alias, or clashes with another column.
    by = table.columns[0]
    split = by if table[by].n_unique() <= charts.FEW else None
    rates = (table if split else view.workspace.retention(**view.scope)).drop_nulls("retention_rate")
    return Exhibit(
        "Terms kept, by where they came from",
        table,
        "Of the terms that had a chance to be removed, the share still in the query at the end. "
        f"The sources are {sources}.",
        charts.bars(rates, "source", "retention_rate", "Retention rate" + ", all sessions" * (not split), split, ".0%"),
        shown=(by, "source", "added", "removed", "retained", "at_risk", "retention_rate", "added_per_session"),
        links={by: view.sessions_with(view.by, by)},
        empty=NO_TERMS,
    )


def survival(view: Selection, source: str | None = None) -> Exhibit:
    """A curve for each source or, for one source, for each group."""
    table = view.workspace.survival(by=[view.by] if source else None, **view.scope)
    table = table.filter(pl.col("source") == source) if source else table
    titles = ("Further searches", "Still in the query")
    return Exhibit(
        f"How long terms last: {source}" if source else "How long terms last",
        table,
        "The share of terms still in the query after so many further searches (Kaplan-Meier). A term that was still "
        "there when its session ended counts only for as long as it was watched.",
        charts.lines(
            table,
            "searches",
            "survival",
            titles,
            table.columns[0],
            ".0%",
            stepped=True,
            order=() if source else list(SOURCES),
        ),
        columns={
            "searches": Column("Further searches"),
            "at_risk": Column("At risk", "Terms still in the query and still watched."),
            "survival": Column("Still there", write=percent),
            "low": Column("95% from", write=percent),
            "high": Column("95% to", write=percent),
        },
        empty=NO_TERMS,
        folded=True,
    )


def kept_and_dropped(view: Selection) -> list[Exhibit]:
    terms = view.workspace.retained_terms(top=12, **view.scope)
    return [
        Exhibit(
            f"Terms most {fate}",
            terms[fate],
            shown=("term", "added", count, "retention_rate"),
            links={"term": view.sessions_with(f"{fate}_term", "term")},
            bar=count,
            empty=f"No added term was {fate} in these sessions.",
        )
        for fate, count in (("kept", "survived"), ("dropped", "removed"))
    ]


def uptake(view: Selection) -> Exhibit:
    table = view.workspace.uptake(**view.scope)
    return Exhibit(
        "Suggestions taken, by position",
        table,
        "How often the term at each position of a list of suggestions was added to the query.",
        charts.columns(table, "position", "uptake", ("Position in the list", "Taken"), written=".0%"),
        empty="No lists of suggestions were logged. An app logs them as terms_suggested events.",
        folded=True,
    )


def reformulations(view: Selection) -> Exhibit:
    table = view.workspace.reformulations(**view.scope)
    return Exhibit(
        "How queries changed",
        table,
        "Each search against the one before: terms added, removed or swapped, the same query repeated, or a new one "
        "with no term in common.",
        links={"kind": view.sessions_with("reformulation", "kind")},
        bar="share",
        empty="No session has a second search.",
    )
