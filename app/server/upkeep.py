"""What a server does in the background, so that the next request finds it done."""

import logging
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...engine.replay.family import FAMILIES, Family
from ...engine.replay.kept import refresh_ahead
from ...ingest.http.service import Service
from . import warming

IDLE_SECONDS = 5
SAVE_SECONDS = 60


@contextmanager
def upkeep(service: Service) -> Iterator[None]:
    stopping = threading.Event()

    def run(job: Callable[[Service, threading.Event], None]) -> None:
        try:
            job(service, stopping)
        except Exception:
            logging.getLogger("ostensive").exception("Background work stopped. Requests will do it themselves.")

    # Daemons, so that a second Ctrl+C need not wait for them.
    threads = [threading.Thread(target=run, args=[job], daemon=True) for job in (_compile, _refresh)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _compile(_: Service, stopping: threading.Event) -> None:
    if stopping.wait(IDLE_SECONDS):
        return
    # Compiling holds the interpreter for seconds, so another process does it, and this one loads the result.
    with tempfile.TemporaryDirectory(prefix="ostensive-") as scratch:
        command = [sys.executable, "-P", "-m", warming.__name__, Path(scratch, "there")]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as compiling:
            while compiling.poll() is None:
                if stopping.wait(0.2):
                    compiling.terminate()
                    return
        warming.warm(Path(scratch, "here"))


def _refresh(service: Service, stopping: threading.Event) -> None:
    """Replay the sessions that new events have touched, whenever no records are arriving, and keep memory level."""
    store, saved = service.store, time.monotonic()
    reached: dict[tuple[Family, str], int] = {}

    def is_idle() -> bool:
        return not (stopping.is_set() or store.is_busy or time.monotonic() - service.activity.latest < IDLE_SECONDS)

    while not stopping.wait(IDLE_SECONDS):
        for family in dict.fromkeys(list(FAMILIES.values())):
            while is_idle() and reached.get((family, store.file_id), 0) < store.last_position:
                with store.opened():
                    reached[family, store.file_id] = refresh_ahead(store, family)
        if time.monotonic() - saved > SAVE_SECONDS and not stopping.is_set():
            with store.opened():
                store.derived.save()
            store.drop_caches(patience=1)
            saved = time.monotonic()
