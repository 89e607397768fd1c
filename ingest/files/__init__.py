"""The formats that `import` reads. Each module here defines one, as `FORMAT`; `reading` has what they share."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from ...engine.intake.batch import Batch
from .reading.sources import Source


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Source], bool]
    """A quick look at the file's `kind`, its `head` or its `first_objects`."""
    read: Callable[[Source], Iterable[Batch]]
    """The file's records. Rows that are meant to give none are counted in `source.left_out`."""
    foreign: bool = True
    """Its records name no study, so the import makes one."""


@cache
def formats() -> dict[str, Format]:
    """By name, in the order in which they are tried. Our own records come last, as their test is the most lenient."""
    modules = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    found = [importlib.import_module(f"{__name__}.{name}").FORMAT for name in modules]
    return {each.name: each for each in sorted(found, key=lambda each: each.name == "records")}
