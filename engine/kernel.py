"""Array loops that are written once, in Python, and compiled only when that pays.

Loading Numba costs most of a second, which is more than a small request takes in the interpreter.
"""

import threading
import time
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

COMPILE_AT_STEPS = 150_000
COMPILE_AFTER_SECONDS = 1.0

KERNELS: list["Kernel[..., Any]"] = []
_compiling = threading.Lock()


class Kernel(Generic[Arguments, Returned]):
    """Decorates a function in Numba's subset of Python. Call it as `function.sized(steps)(...)`."""

    def __init__(self, function: Callable[Arguments, Returned]) -> None:
        update_wrapper(self, function)  # pyright: ignore[reportArgumentType]
        self.interpreted = function
        self._compiled: Callable[Arguments, Returned] | None = None
        self._seconds = 0.0
        KERNELS.append(self)

    @property
    def is_compiled(self) -> bool:
        return self._compiled is not None

    @property
    def has_run(self) -> bool:
        return self.is_compiled or self._seconds > 0

    def sized(self, steps: int) -> Callable[Arguments, Returned]:
        """The function in whichever form is quicker for a loop of about this many steps."""
        if self._compiled is not None:
            return self._compiled
        if steps < COMPILE_AT_STEPS and self._seconds < COMPILE_AFTER_SECONDS:
            return self._timed
        return self.compiled()

    def compiled(self) -> Callable[Arguments, Returned]:
        with _compiling:
            if self._compiled is None:
                import numba

                jit: Any = numba.njit
                try:
                    self._compiled = jit(cache=True, nogil=True)(self.interpreted)
                except RuntimeError:  # Numba found no writable place for its cache.
                    self._compiled = jit(nogil=True)(self.interpreted)
        assert self._compiled is not None
        return self._compiled

    def _timed(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Returned:
        started = time.thread_time()
        try:
            return self.interpreted(*arguments, **named)
        finally:
            self._seconds += time.thread_time() - started
