"""The names by which sessions are measured, split and filtered, and the columns that those names stand for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from ..errors import NotFound, unknown
from ..given import several
from .attributes import ATTRIBUTED as ATTRIBUTED
from .measures import MEASURED as MEASURED
from .registry import COUNTS, MEASURES, Measure
from .tallies import Rows

DAY = pl.when(pl.col("clock") == "real").then(pl.col("started").dt.date())
LABELS = {
    "condition": pl.col("condition"),
    "task": pl.col("task"),
    "user": pl.col("user_id"),
    "session": pl.col("session_id"),
    "date": DAY,
    "week": DAY.dt.truncate("1w"),
    "month": DAY.dt.truncate("1mo"),
    "practice": pl.col("practice"),
    "simulated": pl.col("simulated"),
}
ALIASES = {"user_id": "user", "person": "user", "session_id": "session", "day": "date"}
DATES = ("date", "week", "month")


def _column(table: str, name: str) -> pl.Expr:
    # In hexadecimal, because Polars reads some column names as patterns.
    return pl.col(f"{table}:{name.encode(errors='replace').hex()}")


def _valued(rows: Rows, table: str, name: str) -> pl.DataFrame:
    """`stream` and `value` for a column that is kept as rows of names and values."""
    if table in ("attributes", "customs"):
        return rows.read(table, ["stream", "value"], name=name)
    ratings = rows.read("ratings", ["stream", "query_id", "value"], item=name)
    if table == "rating":
        return ratings.filter(pl.col("query_id").is_null()).drop("query_id")
    return ratings.drop_nulls("query_id").group_by("stream").agg(pl.mean("value"))


def session_columns(rows: Rows, expressions: Iterable[pl.Expr]) -> pl.DataFrame:
    """One row for each session, with `stream` and every column that the expressions read."""
    names = list(dict.fromkeys(name for each in expressions for name in each.meta.root_names()))
    sessions = rows.read("sessions", ["stream", *(name for name in names if ":" not in name and name not in COUNTS)])
    if counts := [name for name in names if name in COUNTS]:
        sessions = sessions.join(
            rows.read("measures", ["stream", *counts]), on="stream", how="left", maintain_order="left"
        )
    for column in (name for name in names if ":" in name):
        table, name = column.split(":")
        values = _valued(rows, table, bytes.fromhex(name).decode()).rename({"value": column})
        sessions = sessions.join(values, on="stream", how="left", maintain_order="left")
    return sessions


@dataclass(frozen=True)
class Fields:
    """What one study offers. Custom events and attributes are functions, since listing them takes a pass of its own."""

    study: str
    logged: frozenset[str]
    """The counts of the table `sessions` that are above 0 somewhere in the study."""
    ratings: Mapping[str, Measure]
    customs: Callable[[], list[str]]
    attributes: Callable[[], list[str]]

    def is_logged(self, measure: Measure) -> bool:
        if measure.parts:
            return all(map(self.is_logged, measure.parts))
        return not measure.needs or not self.logged.isdisjoint(measure.needs)

    def value(self, measure: Measure) -> pl.Expr:
        """Null throughout if the study does not log what the measure needs."""
        return (measure.value if self.is_logged(measure) else pl.lit(None)).cast(pl.Float64)

    def values(self, measure: Measure) -> dict[str, pl.Expr]:
        """`value`, and a ratio's `above` and `below`."""
        parts = dict(zip(("above", "below"), measure.parts or (), strict=False))
        return {name: self.value(each) for name, each in {"value": measure, **parts}.items()}

    def named(self, names: Iterable[str] | str | None) -> list[Measure]:
        """These measures, or else all that the study logs."""
        if not names:
            return [each for each in self.measures().values() if self.is_logged(each)]
        found = map(self.measure, several(names))
        return list({each.name: each for each in found}.values())

    def measures(self) -> dict[str, Measure]:
        return {**self.ratings, **MEASURES, **{f"custom.{name}": _custom(name) for name in self.customs()}}

    def _known(self, name: str) -> Measure | None:
        if name.startswith("rating."):
            return self.ratings.get(name) or self.ratings.get(name.removeprefix("rating."))
        for spelling in (name, name.lower().replace("-", "_").replace(" ", "_")):
            if found := self.ratings.get(spelling) or MEASURES.get(spelling):
                return found
        if name.startswith("custom.") and name.removeprefix("custom.") in self.customs():
            return _custom(name.removeprefix("custom."))
        return None

    def measure(self, name: str) -> Measure:
        if found := self._known(name):
            return found
        if (attribute := self._attribute(name)) is not None:
            return Measure(name, "An attribute, as a number.", attribute.cast(pl.Float64, strict=False).fill_nan(None))
        raise self._unknown("measure", name, [])

    def _attribute(self, name: str) -> pl.Expr | None:
        key = name.removeprefix("attribute.") if name.startswith("attribute.") else name.removeprefix("attributes.")
        return _column("attributes", key) if key in self.attributes() else None

    def field(self, name: str, also: Iterable[str] = ()) -> tuple[pl.Expr, str]:
        """The values of a label, measure or attribute, and their kind: text, date, flag or number."""
        label = ALIASES.get(name.lower(), name.lower())
        if label in LABELS:
            return LABELS[label], "date" if label in DATES else "flag" if label in ("practice", "simulated") else "text"
        if found := self._known(name):
            return self.value(found), "number"
        if (attribute := self._attribute(name)) is not None:
            return attribute, "text"
        raise self._unknown("field", name, [*LABELS, *also, *(f"attribute.{key}" for key in self.attributes()[:200])])

    def _unknown(self, what: str, name: str, others: list[str]) -> NotFound:
        valid = [*others, *self.measures()]
        suggestion = str(unknown(what, name, valid)).partition(f" The {what}s ")[0]
        unrated = "" if self.ratings or others else f"The study {self.study!r} has no ratings. "
        return NotFound(f"{unrated}{suggestion} The {what}s are: {', '.join(valid[:400])}.")


def rating(item: str, of_query: bool) -> Measure:
    if of_query:
        description = f"The mean of the session's ratings of its queries for {item}."
        return Measure(f"query.{item}", description, _column("query", item), "query rating")
    is_taken = (
        item in MEASURES or item.lower() in (*LABELS, *ALIASES) or item.startswith(("query.", "rating.", "custom."))
    )
    name = f"rating.{item}" if is_taken else item
    return Measure(name, f"The session's rating for {item}.", _column("rating", item), "rating")


def _custom(name: str) -> Measure:
    return Measure(f"custom.{name}", f"Custom events named {name}.", _column("customs", name).fill_null(0), "custom")
