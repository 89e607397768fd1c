"""The keys of a data directory, in a file that only its owner can read."""

import hashlib
import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from ...engine.errors import OstensiveError, unknown

KEYS_FILE = "keys.json"
VARIABLES = {"admin": "OSTENSIVE_ADMIN_KEY", "default": "OSTENSIVE_WRITE_KEY"}
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_SECRET = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Key:
    name: str
    secret: str | None
    """None once it is revoked. The name stays taken, since it owns the sessions that were opened with it."""
    study: str | None
    """None for the admin key."""
    suggestions: bool = False
    collections: Sequence[str] = ()
    rate: int | None = None


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step with one that only its owner can read."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".draft", delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, path)


def _new_secret(study: str | None) -> str:
    return f"ost_{'write' if study else 'admin'}_{secrets.token_hex(20)}"


def _digest(secret: str) -> bytes:
    # Looking up a hash takes no longer for a guess that is nearly right.
    return hashlib.sha256(secret.encode()).digest()


class Keyring:
    """Changes made by another process, such as the CLI, hold from the next request."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / KEYS_FILE
        self._version: object = None
        self._by_digest: dict[bytes, Key] = {}
        self.given = {name: secret for name in VARIABLES if (secret := os.environ.get(VARIABLES[name], "").strip())}
        """The secrets that come from the environment. They take the place of those in the file, and are not saved."""
        for name, secret in self.given.items():
            if not _SECRET.fullmatch(secret):
                raise OstensiveError(f"{VARIABLES[name]} should hold only ASCII letters, digits and punctuation.")
        if len(set(self.given.values())) < len(self.given):
            raise OstensiveError(f"{' and '.join(VARIABLES.values())} must differ: a write key may be public.")

    def keys(self) -> dict[str, Key]:
        """Every key, revoked or not. The admin key and the default write key are made if there are none."""
        if not self._path.exists():
            with self._changing():
                pass
        return {
            name: replace(key, secret=self.given[name]) if name in self.given and key.secret else key
            for name, key in self._read().items()
        }

    def find(self, secret: str) -> Key | None:
        return self._current().get(_digest(secret))

    def admin_secret(self) -> str:
        return next(key.secret for key in self._current().values() if key.secret and key.study is None)

    def _current(self) -> dict[bytes, Key]:
        try:
            status = os.stat(self._path)
            version = (status.st_ino, status.st_mtime_ns, status.st_size)
        except FileNotFoundError:
            version = object()
        if version != self._version:
            self._by_digest = {_digest(key.secret): key for key in self.keys().values() if key.secret}
            self._version = version
        return self._by_digest

    def create(self, name: str, study: str, suggestions: bool, collections: Sequence[str], rate: int | None) -> Key:
        if not _NAME.fullmatch(name):
            raise OstensiveError(f"A key's name is up to 64 letters, digits, dots, hyphens and underscores: {name!r}.")
        if not study:
            raise OstensiveError("A write key needs the name of a study.")
        with self._changing() as keys:
            if name in keys:
                raise OstensiveError(f"There is already a key {name!r}. `ostensive keys rotate` gives it a new secret.")
            keys[name] = Key(name, _new_secret(study), study, suggestions, collections, rate)
        return keys[name]

    def revoke(self, name: str) -> None:
        if name == "admin":
            raise OstensiveError("There has to be an admin key. `ostensive keys rotate admin` replaces it.")
        with self._changing(name) as keys:
            keys[name] = replace(keys[name], secret=None)

    def rotate(self, name: str) -> Key:
        if name in self.given:
            raise OstensiveError(f"The key {name!r} comes from {VARIABLES[name]}. Change that and restart the server.")
        with self._changing(name) as keys:
            keys[name] = replace(keys[name], secret=_new_secret(keys[name].study))
        return keys[name]

    def _read(self) -> dict[str, Key]:
        try:
            return {key["name"]: Key(**key) for key in json.loads(self._path.read_bytes())}
        except (ValueError, TypeError, KeyError) as error:
            raise OstensiveError(f"{self._path} is damaged ({error}). Delete it to get new keys.") from None

    @contextmanager
    def _changing(self, name: str | None = None) -> Iterator[dict[str, Key]]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            keys = self._read() if self._path.exists() else {}
            for first, study in (("admin", None), ("default", "default")):
                keys.setdefault(first, Key(first, _new_secret(study), study))
            if name is not None and name not in keys:
                raise unknown("key", name, keys)
            yield keys
            write_private(self._path, json.dumps([asdict(key) for key in keys.values()], indent=2))
