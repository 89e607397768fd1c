"""Which places in the lists of suggested terms were shown, and which were taken."""

import numpy as np
import polars as pl

from ..replay.codes import SUGGESTED, SUGGESTION
from ..replay.family import Family, owners
from ..replay.replay import Replay
from ..text.analysis import analyzer


def stems(text: str, language: str) -> list[str]:
    analysis = analyzer(language)
    return analysis.terms(analysis.words(text))


def taken(replay: Replay) -> pl.DataFrame:
    """`row` (of the list) and `position` for each suggestion taken from the list that was shown last."""

    def compute() -> pl.DataFrame:
        terms, lists = replay.query_terms, np.append(-1, np.flatnonzero(replay.kinds == SUGGESTED))
        chosen = np.flatnonzero(terms.episodes.source == SUGGESTION)
        added = terms.episodes.added_row[chosen]
        latest, sessions = lists[np.searchsorted(lists, added) - 1], replay.sessions[added]
        listed = latest >= replay.offsets[sessions]
        takes = pl.DataFrame({
            "row": latest[listed],
            "stem": pl.Series(terms.terms, dtype=pl.String).gather(terms.episodes.term[chosen[listed]]),
            "language": pl.Series(replay.languages, dtype=pl.String).gather(sessions[listed]),
        })  # fmt: skip
        offers = takes.select("row", "language").unique()
        offers = offers.with_columns(text=replay.events.at(offers["row"].to_numpy(), "terms"))
        offers = offers.with_columns(position=pl.int_ranges(1, pl.col("text").list.len() + 1))
        offers = offers.explode("text", "position", empty_as_null=False)
        texts = offers.select("text", "language").unique()
        analysed = pl.Series([stems(*row) for row in texts.iter_rows()], dtype=pl.List(pl.String))
        texts = texts.with_columns(stem=analysed).explode("stem", empty_as_null=False)
        found = offers.join(texts, on=["text", "language"]).join(takes, on=["row", "stem"])
        return found.group_by("row", "stem").agg(pl.min("position")).select("row", "position").unique()

    return replay.kept("suggestions taken", compute)


def offer_rows(replay: Replay) -> pl.DataFrame:
    """A row for each list, at its last position, and one for each suggestion `taken`."""
    lists, takes = np.flatnonzero(replay.kinds == SUGGESTED), taken(replay)
    lengths = replay.events.at(lists, "terms").list.len().to_numpy().astype(np.int64)
    rows = np.append(lists, takes["row"])
    return owners(replay, replay.sessions[rows]).with_columns(
        position=np.append(lengths, takes["position"]), taken=np.arange(len(rows)) >= len(lists)
    )


OFFERED = Family("offered", "1", (), {"offerees": owners, "offers": offer_rows})
