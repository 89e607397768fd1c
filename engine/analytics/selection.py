"""The sessions of one study that a request is about, and sums over them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property

import polars as pl

from ..errors import OstensiveError, unknown
from ..given import several
from ..notes import note
from ..replay.finding import one_study
from ..replay.kept import KeptTables, kept_tables
from ..store import Store
from .fields import ALIASES, Fields, rating
from .filters import Filter, chosen, parse_filters
from .registry import Measure
from .sums import COUNT, Sums, counted
from .tallies import Rows, Tallies, tallies_of

LOGGED = ("searches", "clicks", "views", "judgements", "suggestion_lists", "picked_terms", "automatic_terms", "customs")
MAX_ROWS = 1_000_000


class Part:
    """Some or all of the selection, as a tally sees it."""

    def __init__(self, rows: Rows, selection: "Selection") -> None:
        self.read, self._rows, self._selection = rows.read, rows, selection

    def sessions(self, *plain: str, **columns: pl.Expr) -> pl.DataFrame:
        """`stream` and these columns, for each session that passes the filters."""
        selection, columns = self._selection, {name: pl.col(name) for name in plain} | columns
        return chosen(self._rows, selection.fields, selection.filters, selection.languages, columns)


class Selection:
    def __init__(self, kept: KeptTables, tallies: Tallies, study: str, filters: tuple[Filter, ...]) -> None:
        self.kept, self._tallies = kept, tallies
        self.study, self.filters = study, filters

    def narrowed(self, filters: tuple[Filter, ...]) -> "Selection":
        return Selection(self.kept, self._tallies, self.study, self.filters + filters)

    def of_study(
        self, name: str, keys: Sequence[str], tally: Callable[[Rows], pl.DataFrame], by_person: bool = False
    ) -> pl.DataFrame:
        """Sums over the whole study, whatever the filters."""
        return self._tallies.get(self.kept, self.study, name, keys, tally, by_person).all()

    @cached_property
    def totals(self) -> pl.DataFrame:
        """The study's counts of `LOGGED`, and how many of its sessions have a `condition` and a `task`."""
        keys, labels = ["language", "practice", "simulated"], ["condition", "task"]

        def tally(rows: Rows) -> pl.DataFrame:
            return counted(rows.read("sessions", [*keys, *LOGGED, *labels]), keys, pl.sum(*LOGGED), pl.count(*labels))

        return self.of_study("totals", keys, tally)

    @cached_property
    def languages(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.totals["language"])))

    @cached_property
    def fields(self) -> Fields:
        logged = frozenset(name for name in LOGGED if self.totals[name].sum())
        customs = cache(lambda: self.names("customs")["name"].to_list() if "customs" in logged else [])
        attributes = cache(lambda: self.names("attributes")["name"].to_list())
        return Fields(self.study, logged, self._ratings(), customs, attributes)

    def names(self, table: str) -> pl.DataFrame:
        """The study's custom events or attributes, those of the most sessions first."""
        names = self.of_study(table, ["name"], lambda rows: counted(rows.read(table, ["name"]), ["name"]))
        return names.sort(COUNT, "name", descending=[True, False])

    def _ratings(self) -> dict[str, Measure]:
        def tally(rows: Rows) -> pl.DataFrame:
            ratings = rows.read("ratings", ["item", "query_id"])
            return counted(ratings.with_columns(of_query=pl.col("query_id").is_not_null()), keys)

        keys = ["of_query", "item"]
        items = sorted(self.of_study("ratings", keys, tally)[keys].rows())
        return {each.name: each for each in (rating(item, of_query) for of_query, item in items)}

    def sums(
        self, name: Hashable, keys: Sequence[str], tally: Callable[[Part], pl.DataFrame], by_person: bool = False
    ) -> Sums:
        """`name` must tell this tally from every other. The filters, and what names mean in the study, are added."""
        key = (name, self.filters, self.fields.logged, self.languages, *self.fields.ratings)
        return self._tallies.get(self.kept, self.study, key, keys, lambda rows: tally(Part(rows, self)), by_person)

    def part(self, streams: pl.Series | None = None) -> Part:
        """These sessions, or all, for a result that is not kept."""
        return Part(Rows(self.kept.layer, self.study, None if streams is None else streams.to_numpy()), self)

    @cached_property
    def _size(self) -> tuple[int, int]:
        if not self.filters:
            counts = self.totals.filter(~pl.col("practice"))
        else:
            keys = ["simulated"]
            counts = self.sums("size", keys, lambda part: counted(part.sessions("simulated"), keys)).all()
        return int(counts[COUNT].sum()), int(counts.filter("simulated")[COUNT].sum())

    @property
    def sessions(self) -> int:
        return self._size[0]

    @property
    def simulated(self) -> bool:
        return self._size[1] > 0

    def labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A table keeps its label when it is saved and passed on."""
        return rows.with_columns(simulated=pl.lit(self.simulated))

    def default_by(self) -> str:
        return "task" if self.totals["task"].sum() and not self.totals["condition"].sum() else "condition"

    def groups(self, by: str | Sequence[str] | None) -> dict[str, pl.Expr]:
        """The columns to split by. They are called by0, by1 ... until `titled` gives them their names."""
        return {f"by{number}": self.fields.field(name)[0] for number, name in enumerate(listed(by))}

    def people_named(self, persons: pl.Series) -> pl.DataFrame:
        """`person`, `user_id` and `name`: the user's id, or the session's where there is no user."""
        rows = self.kept.read(
            "sessions", ["person", "user_id", "session_id"], person=persons.unique().sort().to_numpy()
        )
        return rows.select("person", "user_id", name=pl.coalesce("user_id", "session_id")).unique()


def listed(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ALIASES.get(name, name) for name in several(names)))


def natural(column: str, kind: pl.DataType) -> list[pl.Expr]:
    """What to sort by for task 2 to come before task 10."""
    if kind != pl.String:
        return [pl.col(column)]
    number = pl.col(column).str.extract(r"([0-9]+)$").cast(pl.Float64, strict=False)
    return [pl.col(column).str.replace(r"[0-9]+$", ""), number, pl.col(column)]


def in_order(rows: pl.DataFrame, groups: Sequence[str], *then: str | pl.Expr) -> pl.DataFrame:
    order = [key for column in groups for key in natural(column, rows.schema[column])]
    return rows.sort(*order, *then, nulls_last=True) if order or then else rows


def titled(rows: pl.DataFrame, by: str | Sequence[str] | None, *then: str | pl.Expr) -> pl.DataFrame:
    """In the order of the groups, whose columns get the names that they were asked for by."""
    names = {f"by{number}": name for number, name in enumerate(listed(by))}
    taken = {*rows.columns, "simulated"}
    return in_order(rows, list(names), *then).rename({k: f"by_{v}" if v in taken else v for k, v in names.items()})


def share(part: str | pl.Expr, whole: str | pl.Expr) -> pl.Expr:
    """Null, and not zero, where there is nothing to take a share of."""
    part, whole = (pl.col(each) if isinstance(each, str) else each for each in (part, whole))
    return pl.when(whole > 0).then(part / whole)


def check_range(option: str, value: int, lowest: int, highest: int = MAX_ROWS) -> None:
    if not lowest <= value <= highest:
        raise OstensiveError(f"--{option} should be from {lowest:,} to {highest:,}, not {value}.")


def check_choice(option: str, value: str | None, valid: Sequence[str]) -> None:
    if value is not None and value not in valid:
        raise unknown(option, value, valid)


def selection_of(store: Store, kept: KeptTables, study: str, filters: tuple[Filter, ...] = ()) -> Selection:
    return Selection(kept, tallies_of(store), study, filters)


@contextmanager
def selected(store: Store, study: str | None, where: Sequence[str] | str | None) -> Iterator[Selection]:
    study, filters = one_study(store, study), parse_filters(where)
    with kept_tables(store) as kept:
        selection = selection_of(store, kept, study, filters)
        yield selection
        sessions, simulated = selection._size
        if simulated:
            note(f"{'These' if simulated == sessions else f'{simulated:,} of these'} sessions are simulated.")
        elif filters and not sessions:
            note("No session passes the filters.")
