"""The ordinary statistics and report, over the rows that a Spark job wrote. This needs neither Spark nor Java."""

import json
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, cast

import polars as pl

from ...engine import OstensiveError
from ...engine.analytics.paper import overlap_table
from ...engine.operations.base import Operation
from ...engine.replay.family import Family
from ...engine.replay.kept import KeptTables
from ...engine.replay.layers import Layer, Saved, Wanted, matching
from ...engine.results import Result
from ...engine.store import Store
from ..connection import Connection
from . import MANIFEST
from .folder import scan, signatures


class _WithoutLog:
    """Stands in for a store or a part of one. It has the attributes given, and refuses whatever needs another."""

    def __init__(self, directory: Path, **attributes: Any) -> None:
        self.directory = directory
        vars(self).update(attributes)

    def __getattr__(self, name: str) -> NoReturn:
        raise OstensiveError(
            f"This needs the events, and {self.directory} has only the results of `ostensive spark`: statistics, "
            "and rankings in its folder `terms`. Use a server, or import the exports into a data directory."
        )


class _Files(Saved):
    def __init__(self, folder: Path, partitions: list[int]) -> None:
        self._folder, self._partitions = folder, partitions

    def read(self, table: str, columns: Sequence[str] | None, equal: dict[str, Wanted]) -> pl.DataFrame:
        # Filtered while still lazy, so that only the wanted rows and columns are ever in memory.
        rows = matching(cast(pl.DataFrame, scan(self._folder, table, self._partitions)), None, equal).lazy()
        try:
            return rows.select(columns or pl.all()).collect()
        except (OSError, pl.exceptions.ComputeError) as error:
            raise OstensiveError(f"{self._folder / table} is damaged ({error}). Run `ostensive spark` again.") from None


class _Tables(KeptTables):
    def __init__(self, store: Store, files: _Files) -> None:
        super().__init__(store)
        self._only_layer = Layer(files, 0)

    def layer(self, family: Family) -> Layer:
        return self._only_layer


class Results(Connection):
    """A read-only connection to the folder that `analyse` wrote."""

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads((self.directory / MANIFEST).read_bytes())
            is_current = manifest["signatures"] == signatures()
        except (OSError, ValueError, KeyError, TypeError):
            raise OstensiveError(f"{self.directory} is not a folder that `ostensive spark` wrote.") from None
        if not is_current:
            raise OstensiveError(f"Another release of Ostensive wrote {self.directory}. Run `ostensive spark` again.")
        return manifest

    @cached_property
    def _files(self) -> _Files:
        return _Files(self.directory, self._manifest["partitions"])

    @cached_property
    def _store(self) -> Store:
        def kept(name: Hashable, make: Callable[[], Any]) -> Any:
            return held[name] if name in held else held.setdefault(name, make())

        events = _WithoutLog(self.directory, studies=dict.fromkeys(self._manifest["studies"], False))
        store = cast(Store, _WithoutLog(self.directory, events=events, last_position=0, kept=kept))
        held: dict[Hashable, Any] = {"session tables": _Tables(store, self._files)}
        return store

    def _server(self) -> None:
        return None

    def _perform(self, operation: Operation, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        return operation.function(self, *arguments, **named)

    def paper_table(self, number: int, **named: Any) -> Result:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Table 9 compares rankings, which the job has done already."""
        if number != 9:
            return super().paper_table(number, **named)
        with self._selected(named.get("study"), named.get("where")) as selection:
            return overlap_table(self._files.read("overlaps", None, {}), selection.part().sessions("task", "simulated"))

    def close(self) -> None:
        """Nothing is held open."""
