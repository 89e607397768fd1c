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

from ...engine.replay.kept import kept_tables
from ...ingest.http.service import Service
from . import warming

IDLE_SECONDS = 2
SAVE_SECONDS = 60


@contextmanager
def upkeep(service: Service) -> Iterator[None]:
    stopping = threading.Event()

    def run(job: Callable[[Service, threading.Event], None]) -> None:
        try:
            job(service, stopping)
        except Exception:
            logging.getLogger("ostensive").exception("Background work stopped. Requests will do it themselves.")

    threads = [threading.Thread(target=run, args=[job], name=job.__name__) for job in (_compile, _refresh)]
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
    """Replay the sessions that new events have touched, whenever no records are arriving."""
    store, refreshed, saved = service.store, None, 0.0
    while not stopping.wait(IDLE_SECONDS):
        if time.monotonic() - service.activity.latest < IDLE_SECONDS or store.is_busy:
            continue
        with store.opened():
            if (state := (store.file_id, store.last_position)) != refreshed:
                with kept_tables(store):
                    refreshed = state
            if time.monotonic() - saved > SAVE_SECONDS:
                store.derived.save()
                saved = time.monotonic()
