"""Settings for a process that is ours alone. A library must not make them, so only the CLI does."""

import atexit
import gc
import os
import sys

_M_ARENA_MAX = -8


def prepare_process() -> None:
    # Collecting garbage while libraries load, and again at exit, is a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Nothing here multiplies large matrices, and OpenBLAS's threads spin while the other libraries load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        import resource

        if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            _reserve_less(cap)


def _reserve_less(cap: int) -> None:
    """Under `ulimit -v`, as on many clusters, address space that allocators reserve and never use counts too."""
    import ctypes

    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OSTENSIVE_DUCKDB_MEMORY", f"{min(cap // 8, 10**9)}B")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 2)
