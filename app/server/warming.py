"""Compiling the kernels before anyone waits for them. Run as a program, it fills Numba's cache on disk."""

import os
import sys
from pathlib import Path

from ...engine import Workspace
from ...engine.kernel import KERNELS
from ...engine.notes import listening

_SESSION = [
    {"type": "query", "text": "river boats", "results": ["a"]},
    {"type": "judgement", "doc_id": "a", "grade": 10},
    {"type": "term_added", "term": "harbour"},
]


def warm(scratch: Path) -> None:
    """Numba compiles a kernel for the types of its first call, so a small session is taken through them."""
    events = [event | {"session_id": "s", "timestamp": 1_700_000_000 + 60 * n} for n, event in enumerate(_SESSION)]
    for compiled in (False, True):
        # The first round shows which kernels the session reaches. Any other would be compiled during a request.
        for kernel in KERNELS:
            if compiled and kernel.has_run:
                kernel.compiled()
        with Workspace(scratch / str(compiled)) as workspace, listening(lambda _: None):
            workspace.append([{"type": "document", "doc_id": "a", "text": "River boats in a harbour."}, *events])
            workspace.terms("s")
            workspace.terms(all=True)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)
    warm(Path(sys.argv[1]))
