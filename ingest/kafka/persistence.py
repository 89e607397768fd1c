"""A thread that waits out failures, and can say what the latest one was."""

import logging
import re
import threading
import time
from collections.abc import Callable

LONGEST_PAUSE = 5.0

logger = logging.getLogger("ostensive")


class _Complaints(logging.Handler):
    """kafka-python raises only a timeout for a wrong password or certificate, and gives the cause to its logger."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.latest, self.when = "", 0.0

    def emit(self, record: logging.LogRecord) -> None:
        _, failed, cause = record.getMessage().partition(" failed: ")
        # The last attempt always ends in a timeout, whatever stopped the others.
        if failed and record.name == "kafka.net.manager" and not re.search("TimedOut|Timeout", cause):
            # A broker hangs up as it refuses a password, and the library often sees that before the refusal.
            hint = ", as when authentication fails or the protocol is wrong" if "socket disconnected" in cause else ""
            self.latest, self.when = cause.partition(" (backoff")[0] + hint, time.monotonic()


_complaints = _Complaints()
logging.getLogger("kafka").addHandler(_complaints)


class Persistent:
    """Runs `work`, which lasts until `stopping` is set, and starts it again whenever it fails."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self.stopping = threading.Event()
        self.problem: str | None = None
        self._name, self._work, self._pause = name, work, 0.25
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self.stopping.set()
        self._thread.join()

    def is_working(self) -> None:
        if self.problem:
            logger.warning("%s is working again.", self._name)
        self.problem, self._pause = None, 0.25

    def _run(self) -> None:
        while not self.stopping.is_set():
            started = time.monotonic()
            try:
                self._work()
            except Exception as error:
                problem = f"{error or type(error).__name__}"
                if _complaints.when > started and type(error).__module__.startswith("kafka"):
                    problem += f" ({_complaints.latest})"
                if self.problem is None:
                    logger.warning("%s is interrupted, and keeps trying: %s", self._name, problem)
                self.problem = problem
                self.stopping.wait(self._pause)
                self._pause = min(2 * self._pause, LONGEST_PAUSE)
