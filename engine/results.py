"""Results that are more than one frame."""

from collections.abc import Iterable
from typing import Any

SHOWN_REJECTIONS = 20


class Result(dict[str, Any]):
    """Named values and frames, which read as keys or as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __repr__(self) -> str:
        parts = {name: repr(value) for name, value in self.items()}
        if not any("\n" in part for part in parts.values()):
            return super().__repr__()
        return "\n".join(f"{name}:{chr(10) if chr(10) in part else ' '}{part}" for name, part in parts.items())


class Summary(Result):
    """How many records were `accepted`, were `duplicates` and were `rejected`."""

    def __init__(self) -> None:
        super().__init__(accepted=0, duplicates=0, rejected=0)
        self.rejections: list[Any] = []
        """The first few rejections. The operation `rejected` lists them all."""

    def count(self, **counts: int) -> None:
        for name, count in counts.items():
            self[name] += count

    def reject(self, rejections: Iterable[Any]) -> None:
        for rejection in rejections:
            self["rejected"] += 1
            if len(self.rejections) < SHOWN_REJECTIONS:
                self.rejections.append(rejection)

    def include(self, other: "Summary") -> None:
        self.count(**other)
        self.rejections = (self.rejections + other.rejections)[:SHOWN_REJECTIONS]
