"""Owning a data directory: one process at a time, and only while it has work."""

import atexit
import shutil
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import duckdb
from filelock import BaseFileLock, FileLock, Timeout

from ..errors import OstensiveError
from ..notes import note
from .database import Database
from .derived import Derived
from .documents import Documents
from .events import Events
from .format import open_log
from .rejected import Rejected
from .staging import Staging

LOG_FILE, DERIVED_FILE = "log.duckdb", "derived.duckdb"
LINGER_SECONDS = 0.5
LOOK_SECONDS = 0.1

Kept = TypeVar("Kept")


class Store:
    """The log and what is derived from it. Its parts may be used only inside `with store.opened()`."""

    log_file: Database
    """For writing, and for the tables other than `events`, which may lack the latest. `log` has them all."""
    staging: Staging
    derived: Derived
    events: Events
    documents: Documents
    rejected: Rejected

    _by_directory: ClassVar["weakref.WeakValueDictionary[Path, Store]"] = weakref.WeakValueDictionary()
    _registry_lock = threading.Lock()

    @classmethod
    def at(cls, directory: Path) -> "Store":
        """This process's one store for the directory."""
        directory = directory.expanduser().resolve()
        with cls._registry_lock:
            return cls._by_directory.setdefault(directory, cls(directory))

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.store_id = ""
        self.file_id = ""
        """Changes when the log is rewritten, which voids everything derived from it."""
        self.last_position = 0
        self.last_arrival = 0
        self.writing = threading.RLock()
        """Held while appending."""
        self._kept: dict[Hashable, Any] = {}
        self.pinned = False
        """While set, as it is by a server, the store stays open between operations."""
        self._guard = threading.Condition()
        self._users: dict[int, int] = {}
        self._alone: int | None = None
        self._is_open = self._was_interrupted = False
        self._looked = 0.0
        self._timer: threading.Timer | None = None
        self._owner = FileLock(directory / "owner.lock", thread_local=False)
        # Whoever waits for the store holds this, which tells a lingering owner to let go at once.
        self._next_in_line = FileLock(directory / "waiting.lock", thread_local=False)

    @contextmanager
    def opened(self, waiting: Callable[[], None] = lambda: None) -> Iterator["Store"]:
        """`waiting` is called a few times a second while another process has the store, and may raise to give up."""
        thread = threading.get_ident()
        with self._guard:
            self._guard.wait_for(lambda: self._alone is None or thread in self._users)
            if self._is_open and not self._users and not self.pinned and (self._was_interrupted or self._is_wanted()):
                self.release()
            if not self._is_open:
                self._open(waiting)
            self._users[thread] = self._users.get(thread, 0) + 1
        try:
            yield self
        except KeyboardInterrupt:
            # It can come between a commit and our taking note of it, so the next operation starts from the file.
            self._was_interrupted = True
            raise
        finally:
            with self._guard:
                self._users[thread] -= 1
                if not self._users[thread]:
                    del self._users[thread]
                    self._guard.notify_all()
                if not self._users and not self.pinned and self._timer is None:
                    self._timer = threading.Timer(LINGER_SECONDS, self.release)
                    self._timer.daemon = True
                    self._timer.start()

    @property
    def log(self) -> Database:
        """The log for reading, with every committed event in `events`."""
        return self.staging.whole()

    @property
    def is_busy(self) -> bool:
        """Whether any thread of this process has work under way."""
        return bool(self._users)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait for the work of other threads to end, and keep new work waiting. The caller has the store open."""
        thread = threading.get_ident()
        with self._guard:
            depth = self._users.pop(thread)
            self._guard.notify_all()
            self._guard.wait_for(lambda: self._alone is None)
            self._alone = thread
            self._guard.wait_for(lambda: not self._users)
            self._users[thread] = depth
        try:
            yield
        finally:
            with self._guard:
                self._alone = None
                self._guard.notify_all()

    def replace_log(self, rewritten: Path) -> None:
        """Swap in a rewritten log file and throw away all that was derived. The caller is `alone`."""
        self._close()
        for stale in self.directory.glob(f"{DERIVED_FILE}*"):
            stale.unlink() if stale.is_file() else shutil.rmtree(stale)
        rewritten.replace(self.directory / LOG_FILE)
        self._load()

    @contextmanager
    def compressing(self) -> Iterator[None]:
        """While the block only reads, compress what was last written, as closing would otherwise do afterwards."""
        with ThreadPoolExecutor(1) as pool:
            # A checkpoint keeps commits waiting, and a server is not about to close.
            done = None if self.pinned else pool.submit(self.log_file.checkpoint)
            yield
            if done:
                done.result()

    def drop_caches(self, patience: float) -> None:
        """In the first moment without work, if one comes within so many seconds, free DuckDB's copies of the files."""
        with self._guard:
            if self._guard.wait_for(lambda: not self._users and self._alone is None, patience) and self._is_open:
                with suppress(OstensiveError):
                    self.staging.settle()
                for database in (self.log_file, self.derived.database):
                    database.drop_cache()

    def kept(self, name: Hashable, make: Callable[[], Kept]) -> Kept:
        """Something derived that stays in memory until another process changes the log, or the log is rewritten."""
        return self._kept[name] if name in self._kept else self._kept.setdefault(name, make())

    def release(self) -> None:
        """Let other processes in, unless work is under way."""
        with self._guard:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            if self._is_open and not self._users and not self.pinned and self._alone is None:
                self._is_open = False
                atexit.unregister(self.release)
                try:
                    self._close()
                finally:
                    self._owner.release()

    def _close(self) -> None:
        with closing(self.log_file), closing(self.derived):
            self.staging.close()

    def _is_wanted(self) -> bool:
        # Taking a file lock costs as much as a small operation, so it is not done for each.
        if time.monotonic() - self._looked < LOOK_SECONDS:
            return False
        self._looked = time.monotonic()
        try:
            with self._next_in_line.acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _open(self, waiting: Callable[[], None]) -> None:
        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._wait_for(self._next_in_line, waiting)
            try:
                self._wait_for(self._owner, waiting)
            finally:
                self._next_in_line.release()
        except OSError as error:
            raise OstensiveError(f"{self.directory} cannot be used as a data directory: {error.strerror}.") from error
        try:
            self._load()
        except BaseException:
            self._owner.release()
            raise
        self._is_open = True
        atexit.register(self.release)

    def _wait_for(self, lock: BaseFileLock, waiting: Callable[[], None]) -> None:
        for attempt in count():
            with suppress(Timeout):
                lock.acquire(timeout=0.2, poll_interval=0.02)
                return
            waiting()
            if attempt == 15:
                note(f"Waiting for another Ostensive process to finish with {self.directory} ...")

    def _load(self) -> None:
        self.log_file, self._was_interrupted = open_log(self.directory / LOG_FILE), False
        try:
            self._read_state()
        except BaseException as error:
            self.log_file.close()
            if isinstance(error, duckdb.IOException):
                raise OstensiveError(f"The store in {self.directory} cannot be opened: {error}") from error
            raise

    def _read_state(self) -> None:
        # Each checkpoint compresses the unfinished row group again, so fewer of them make live logging cheaper.
        self.log_file.run("SET checkpoint_threshold = '64MB'")
        # Reading one long article would unpack the two thousand around it.
        self.log_file.run("SET disabled_compression_methods = 'zstd'")
        self.staging = Staging(self.log_file)
        [(self.store_id, file_id, position, self.last_arrival)] = self.log.run("""
            SELECT store_id, file_id,
                greatest(last_position, (SELECT max(position) FROM events), (SELECT max(position) FROM documents)),
                greatest(last_arrival, (SELECT max(log_arrival) FROM events), (SELECT max(log_arrival) FROM documents))
            FROM store
        """)
        self.derived = Derived(self.directory / DERIVED_FILE, file_id, position)
        if self.derived.is_new or (file_id, position) != (self.file_id, self.last_position):
            self.file_id, self.last_position, self._kept = file_id, position, {}
            self.events, self.documents, self.rejected = Events(self), Documents(self), Rejected(self)
