"""How a column is headed, written and explained, wherever it appears."""

import json
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

ABSENT = "–"
LONGEST = 300


def plain(value: Any) -> str:
    if value is None or value != value:
        return ABSENT
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:,.{0 if abs(value) >= 1000 else 2}f}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, list):
        value = ", ".join(map(plain, value))
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict) else str(value)
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"


def percent(value: float) -> str:
    return f"{value:.1%}"


def score(value: float) -> str:
    return f"{value:.3g}" if 0 < abs(value) < 0.01 else f"{value:.3f}"


def brief(value: float) -> str:
    """Without the zeros that a grade or a rating does not need."""
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


class Column(NamedTuple):
    label: str
    help: str = ""
    write: Callable[[Any], str] = plain

    def text(self, value: Any) -> str:
        return ABSENT if value is None or value != value else self.write(value)


GLOSSARY = {
    "session_id": Column("Session"),
    "user_id": Column("User"),
    "doc_id": Column("Document"),
    "timestamp": Column("Time (UTC)"),
    "started": Column("Started (UTC)", write=lambda time: f"{time:%Y-%m-%d %H:%M}"),
    "received": Column("Received (UTC)"),
    "people": Column("People", "Distinct users. A session with no user counts as one person."),
    "searches": Column("Searches", "Queries and feedback searches, with type-ahead folded into the search it ends in."),
    "iteration": Column("Iteration", "Starts at 1 and rises with each new search."),
    "grade": Column("Grade", write=brief),
    "degree": Column("Degree", "How relevant, from 0 (not at all) to 1 (the top grade).", brief),
    "score": Column("Score", "The ranker's weight for the term. Scores of different rankers do not compare.", score),
    "partial": Column("Partial", "F4, with each document counted by how relevant it is.", score),
    "ostensive": Column(
        "Ostensive", "The share of relevant documents with the term, recent ones weighing more.", score
    ),
    "added": Column("Added", "Times a term entered a query."),
    "retained": Column("Retained", "Still in the query when the session ended."),
    "survived": Column(
        "Kept", "Still in the query at the end, although a further search gave the chance to remove it."
    ),
    "at_risk": Column(
        "At risk", "Removed, or followed by a further search. A term in a last query had no chance to go."
    ),
    "censored": Column("Session ended", "Still in the query when the session ended, so watched no further."),
    "retention_rate": Column("Retention", "Of the terms at risk, the share that were kept.", percent),
    "uptake": Column("Uptake", "Taken as a share of shown.", percent),
    "share": Column("Share", write=percent),
    "mean": Column("Mean", "The mean over people of each person's own mean."),
    "session_mean": Column("Mean by session", "Every session counts once, so busy people weigh more."),
    "pooled": Column("Pooled", "For a ratio: the sum of its top over the sum of its bottom."),
    "sd": Column("SD", "Standard deviation: how much people differ from one another."),
    "low": Column("95% from", "The lower end of the 95% confidence interval."),
    "high": Column("95% to", "The upper end of the 95% confidence interval."),
    "a": Column("A"),
    "b": Column("B"),
    "test": Column("Test", "Chosen by whether the groups have the same people, different people or a mix."),
    "effect_size": Column("Kind of effect"),
    "effect": Column("Effect size", "The difference on a standard scale, which does not grow with the sample."),
    "statistic": Column("Statistic", "The test's own figure, for a paper to quote."),
    "df": Column("df", "Degrees of freedom.", brief),
    "df_error": Column("Error df", "Degrees of freedom of the error.", brief),
    "p": Column("p", "How often chance alone would give a result at least this strong.", p_value),
    "p_holm": Column("Corrected p", "p, raised by Holm's method to allow for the number of tests.", p_value),
    "reason": Column("Why not tested"),
    "r": Column("Between people", "The correlation of people's means."),
    "r_within": Column("Within a person", "The correlation over each person's own sessions."),
    "p_within_holm": Column("Corrected p within", "p for the correlation within a person, by Holm's method.", p_value),
    "click_through_rate": Column("Clicked", "Click-through: the share of searches with at least one click.", percent),
    "no_click_rate": Column("No clicks", "The share of searches with results but no click.", percent),
    "no_results_rate": Column("No results", "The share of searches that found nothing.", percent),
    "abandonment_rate": Column(
        "Abandoned", "The share of sessions that searched but opened and judged nothing.", percent
    ),
    "mean_click_rank": Column("Mean click rank", "How far down the list clicks land. Lower is better."),
}


def column(name: str) -> Column:
    return GLOSSARY.get(name) or Column(name[:1].upper() + name[1:].replace("_", " "))


def figures(result: Mapping[str, Any], names: Iterable[str]) -> list[tuple[str, str, str]]:
    """Headline figures as label, value and help. What was not logged is never shown as zero."""
    headed = {name: column(name) for name in names}
    return [
        (each.label, "not logged" if result[name] is None else each.text(result[name]), each.help)
        for name, each in headed.items()
    ]
