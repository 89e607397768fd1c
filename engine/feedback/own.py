"""Users' own rankers. They run only in the process that registered them."""

import inspect
import re
import runpy
import traceback
from collections.abc import Callable
from functools import wraps
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import OstensiveError
from ..specs import defaults_of, plain_name

if TYPE_CHECKING:
    from ..arrays import Array
    from .counts import Counts

Formula = TypeVar("Formula", bound=Callable[..., Any])

OWN: set[str] = set()
_COLUMNS = {"session", "session_id", "rank", "term", "evidence", "relevant", "unknown_text", "basis"}


def register_ranker(formula: Formula) -> Formula:
    """Decorates a function of `counts`, and of parameters with defaults, that returns a score for every candidate."""
    from .rankers import ranker

    name = getattr(formula, "__name__", "").lower()
    if not re.fullmatch(r"\w+", name):
        raise OstensiveError("A ranker takes its name from its function, so define it with def.")
    if same := [other for other in ranker.formulas if plain_name(other) == plain_name(name)]:
        if same[0] not in OWN:
            raise OstensiveError(f"{same[0]} is a built-in ranker. Give yours another name.")
        # A notebook's cell can be run again.
        OWN.remove(same[0])
        del ranker.formulas[same[0]]
    if not inspect.signature(formula).parameters:
        raise OstensiveError(f"The ranker {name} should take `counts` as its first parameter.")
    for parameter, default in defaults_of(formula).items():
        if not isinstance(default, int | float | str):
            raise OstensiveError(f"{parameter} in {name} needs a default that is a number, text, True or False.")

    @wraps(formula)
    def checked(counts: "Counts", **parameters: Any) -> dict[str, "Array"]:
        import numpy as np

        if not len(counts.n):
            return {"score": np.empty(0)}
        try:
            returned = formula(counts, **parameters)
        except Exception as error:
            raise _failure(f"The ranker {name}", error, formula.__code__.co_filename) from error
        return _as_parts(name, returned, len(counts.n))

    ranker(checked)
    OWN.add(name)
    return formula


def _as_parts(name: str, returned: Any, candidates: int) -> dict[str, "Array"]:
    import numpy as np

    parts = returned if isinstance(returned, dict) else {"score": returned}
    if "score" not in parts or parts.keys() & _COLUMNS:
        raise OstensiveError(
            f"A dict from the ranker {name} needs `score`, and none of: {', '.join(sorted(_COLUMNS))}."
        )
    arrays = {str(part): np.asarray(parts[part]) for part in dict.fromkeys(["score", *parts])}
    for part, values in arrays.items():
        if values.shape != (candidates,) or values.dtype.kind not in "biuf":
            raise OstensiveError(
                f"The ranker {name} should give one number for each of the {candidates:,} candidates, but its {part} "
                f"has the shape {values.shape} and the type {values.dtype}."
            )
    return {part: values.astype(np.float64) for part, values in arrays.items()}


def _failure(what: str, error: Exception, file: str) -> OstensiveError:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" at line {lines[-1]} of {file}" if lines else ""
    return OstensiveError(f"{what} failed{place}: {type(error).__name__}: {error}")


def load_plugin(path: str | PathLike[str]) -> None:
    """Run a Python file that registers rankers."""
    try:
        runpy.run_path(str(path))
    except OstensiveError:
        raise
    except Exception as error:
        raise _failure(f"The plugin {path}", error, str(path)) from error
