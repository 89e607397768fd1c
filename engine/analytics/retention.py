"""What becomes of query terms: how many stay, for how long, and which."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..replay.codes import SOURCES
from ..results import Result
from .searches import REFORMULATIONS
from .selection import Part, Selection, listed, share, titled
from .significance import Z_95
from .sums import COUNT, counted, of_sessions

By = str | Sequence[str] | None

_SOURCE = pl.col("source").cast(pl.Enum(SOURCES))
_SURVIVED = pl.col("at_risk") & ~pl.col("removed")


def episode_counts(episodes: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Adds up across any split of the episodes."""
    return counted(episodes, keys, pl.sum("removed", "at_risk", "hidden"), survived=_SURVIVED.sum())


def retention_rates(counts: pl.DataFrame, sessions: pl.DataFrame, groups: Sequence[str]) -> pl.DataFrame:
    """From `episode_counts` by group and source, and the number of sessions (`n`) in each group."""
    grid = sessions.rename({COUNT: "sessions"}).join(counts.select("source").unique(), how="cross")
    rows = grid.join(counts, on=[*groups, "source"], how="left", nulls_equal=True)
    rows = rows.with_columns(pl.col(COUNT, "removed", "at_risk", "hidden", "survived").fill_null(0))
    rows = rows.with_columns(added=COUNT, retained=pl.col(COUNT) - pl.col("removed"))
    return rows.select(
        *groups, "source", "added", "removed", "retained", "at_risk", "survived", "hidden",
        share("survived", "at_risk").alias("retention_rate"),
        share(pl.col("at_risk") - pl.col("survived"), "at_risk").alias("removal_rate"),
        "sessions",
        *(share(name, "sessions").alias(f"{name}_per_session") for name in ("added", "removed", "retained")),
    )  # fmt: skip


def retention(selection: Selection, by: By) -> pl.DataFrame:
    groups = selection.groups(by)
    keys = [*groups, "source"]

    def tally(part: Part) -> pl.DataFrame:
        sessions = part.sessions(**groups)
        episodes = part.read("episodes", ["stream", "source", "removed", "at_risk", "hidden"])
        # The sessions of each group ride along, as rows without a source.
        parts = [episode_counts(of_sessions(episodes, sessions), keys), counted(sessions, list(groups))]
        return pl.concat(parts, how="diagonal").with_columns(pl.exclude(keys).fill_null(0))

    sums = selection.sums(("retention", listed(by)), keys, tally).all()
    sessions = sums.filter(pl.col("source").is_null()).select(*groups, COUNT)
    return titled(retention_rates(sums.drop_nulls("source"), sessions, list(groups)), by, _SOURCE)


def kaplan_meier(counts: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """From the episodes (`n`) that ended after each number of `searches`, and how many of those were `removed`.

    The band is Greenwood's, on the log-log scale so that it stays between 0 and 1.
    """
    steps = counts.group_by(keys).agg(searches=pl.int_range(0, pl.max("searches") + 1)).explode("searches")
    rows = steps.join(counts, on=[*keys, "searches"], how="left", nulls_equal=True).sort("searches")
    rows = rows.with_columns(pl.col(COUNT, "removed").fill_null(0))
    rows = rows.with_columns(at_risk=pl.col(COUNT).cum_sum(reverse=True).over(keys))
    at_risk, removed, left = pl.col("at_risk"), pl.col("removed"), pl.col("survival")
    rows = rows.with_columns(
        survival=(1 - removed / at_risk).cum_prod().over(keys),
        spread=(removed / at_risk / (at_risk - removed)).cum_sum().over(keys).sqrt(),
    )
    bounds = {
        name: pl.when(left.is_between(0, 1, "none")).then(left ** (sign * Z_95 * pl.col("spread") / left.log()).exp())
        for name, sign in (("low", -1), ("high", 1))
    }
    return rows.select(*keys, "searches", at_risk, removed, (pl.col(COUNT) - removed).alias("censored"), left, **bounds)


def survival(selection: Selection, by: By) -> pl.DataFrame:
    groups = selection.groups(by)
    keys = [*groups, "source", "searches"]
    outlasted = pl.col("last_search") - pl.col("first_search")
    # A removed term was missed by the next search. One that no search had used yet goes at the first step too.
    searches = pl.when("removed").then(outlasted.clip(0) + 1).otherwise(outlasted.clip(0))

    def tally(part: Part) -> pl.DataFrame:
        episodes = part.read("episodes", ["stream", "source", "hidden", "removed", "first_search", "last_search"])
        episodes = episodes.filter(~pl.col("hidden")).select("stream", "source", "removed", searches=searches)
        return counted(of_sessions(episodes, part.sessions(**groups)), keys, pl.sum("removed"))

    sums = selection.sums(("survival", listed(by)), keys, tally).all()
    return titled(kaplan_meier(sums, keys[:-1]), by, _SOURCE, "searches")


def retained_terms(selection: Selection, top: int, source: str | None) -> Result:
    def episodes(part: Part) -> pl.DataFrame:
        rows = part.read(
            "episodes", ["stream", "stem", "term", "removed", "at_risk", "hidden", "source"], source=source
        )
        rows = rows.filter(~pl.col("hidden"), pl.lit(source is not None) | (pl.col("source") != "initial"))
        return of_sessions(rows, part.sessions())

    stems = selection.sums(("terms", source), ["stem"], lambda part: episode_counts(episodes(part), ["stem"]))
    words = ["stem", "term"]
    spellings = selection.sums(("spellings", source), words, lambda part: counted(episodes(part), words))
    leaders = {
        name: stems.top(top, [pl.col(count), pl.col("at_risk"), pl.col("stem")], [True, False, False])
        for name, count in _LEADERS.items()
    }
    commonest = spellings.among(pl.concat(leaders.values())["stem"]).sort(COUNT, "term", descending=[True, False])
    commonest = commonest.unique("stem", keep="first").select(words)
    return Result({
        name: rows.filter(pl.col(_LEADERS[name]) > 0).join(commonest, on="stem", maintain_order="left").select(
            "term", pl.col(COUNT).alias("added"), "at_risk", "survived", "removed",
            retention_rate=share("survived", "at_risk"),
        )
        for name, rows in leaders.items()
    }, simulated=selection.simulated)  # fmt: skip


_LEADERS = {"kept": "survived", "dropped": "removed"}


def uptake(selection: Selection, by: By) -> pl.DataFrame:
    groups = selection.groups(by)
    keys = [*groups, "position"]

    def tally(part: Part) -> pl.DataFrame:
        offers = of_sessions(part.read("offers", ["stream", "position", "taken"]), part.sessions(**groups))
        return counted(offers, keys, pl.sum("taken"))

    sums = selection.sums(("uptake", listed(by)), keys, tally).all()
    positions = pl.DataFrame({"position": np.arange(1, int(sums["position"].to_numpy().max(initial=0)) + 1)})
    grid = sums.select(list(groups)).unique().join(positions, how="cross") if groups else positions
    rows = grid.join(sums, on=keys, how="left", nulls_equal=True).sort("position")
    rows = rows.with_columns(pl.col(COUNT, "taken").fill_null(0))
    # A list shows every position up to its last.
    shown = _within((pl.col(COUNT) - pl.col("taken")).cum_sum(reverse=True), groups)
    rows = rows.select(*keys, shown=shown, taken="taken").filter(pl.col("shown") > 0)
    return titled(rows.with_columns(uptake=share("taken", "shown")), by, "position")


def reformulations(selection: Selection, by: By) -> pl.DataFrame:
    groups = selection.groups(by)
    keys = [*groups, "kind"]

    def tally(part: Part) -> pl.DataFrame:
        searches = part.read("searches", ["stream", "reformulation"]).drop_nulls().rename({"reformulation": "kind"})
        return counted(of_sessions(searches, part.sessions(**groups)), keys)

    sums = selection.sums(("reformulations", listed(by)), keys, tally).all()
    kinds = pl.DataFrame({"kind": REFORMULATIONS})
    grid = sums.select(list(groups)).unique().join(kinds, how="cross") if groups else kinds.head(5 * sums.height)
    rows = grid.join(sums, on=keys, how="left", nulls_equal=True).select(*keys, searches=pl.col(COUNT).fill_null(0))
    rows = rows.with_columns(share=share("searches", _within(pl.sum("searches"), groups)))
    return titled(rows, by, pl.col("kind").cast(pl.Enum(REFORMULATIONS)))


def _within(values: pl.Expr, groups: dict[str, pl.Expr]) -> pl.Expr:
    return values.over(list(groups)) if groups else values
