"""Groups of kept tables. Each is built in one pass over the sessions, and only once somebody reads it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from ..arrays import Array
from ..keys import keys_of
from ..text import analysis
from .clients import client_of
from .replay import Replay

Tables = dict[str, pl.DataFrame]

FAMILIES: dict[str, "Family"] = {}
"""The family of each table. Defining a family is enough to have it kept."""


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    version: str
    """Change it whenever the rows change, so that stores rebuild them."""
    columns: tuple[str, ...]
    """What the tables read besides replay's own columns."""
    tables: Mapping[str, Callable[[Replay], pl.DataFrame]]
    """Every row has `stream` and `study`. The first table, the roster, has one row for each session."""
    unread: tuple[str, ...] = ()
    """Those of replay's own columns that the tables do without."""

    def __post_init__(self) -> None:
        FAMILIES.update(dict.fromkeys(self.tables, self))

    @property
    def signature(self) -> str:
        return f"{self.version}; {analysis.VERSION}"

    @property
    def roster(self) -> str:
        return next(iter(self.tables))

    def rows(self, replay: Replay) -> Tables:
        """The roster also gets what it takes to tell later that a session's rows are out of date."""
        rows = {name: build(replay) for name, build in self.tables.items()}
        names = replay.names
        clients = client_of(names["session_id"])
        if clients.null_count() == len(clients):
            client = pl.lit(None, pl.UInt64)
        else:
            keys = pl.Series(keys_of(names["study"], "client_id", clients.fill_null("")))
            client = pl.when(clients.is_not_null()).then(keys)
        rows[self.roster] = rows[self.roster].with_columns(
            names["collection"],
            language=pl.Series(replay.languages, dtype=pl.String),
            client=client,
            records=replay.offsets[1:] - replay.offsets[:-1],
        )
        return rows


def owners(replay: Replay, sessions: Array | slice = slice(None)) -> pl.DataFrame:
    """`stream` and `study` for each of these sessions."""
    return replay.names["stream", "study"][sessions]
