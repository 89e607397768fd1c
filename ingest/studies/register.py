"""The studies of a data directory, and their participants' tokens.

A study's file holds its design, a secret and the number of links. Nothing about a person is kept outside the log, so
`forget` has nothing to erase here.
"""

import hashlib
import hmac
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from ...engine.errors import OstensiveError, unknown
from ...engine.intake.confinement import key_writer
from ..http.keyring import write_private
from .design import Design

FOLDER = "studies"
_TOKEN = re.compile(r"([0-9a-f]{16})-([1-9][0-9]{0,5})-[0-9a-f]{32}")


class Study(BaseModel):
    design: Design
    square: list[list[int]]
    secret: str
    invited: int
    closed: bool = False

    def participants(self) -> list["Participant"]:
        return [Participant(self, number) for number in range(1, self.invited + 1)]

    def save(self, directory: Path) -> None:
        (directory / FOLDER).mkdir(mode=0o700, exist_ok=True)
        write_private(_path(directory, _code(self.design.name)), self.model_dump_json(indent=2))


class Participant(NamedTuple):
    study: Study
    number: int

    @property
    def user_id(self) -> str:
        return f"p{self.number:03}"

    @property
    def writer(self) -> str:
        # No key's name has a colon.
        return key_writer(f"participant:{self.user_id}")

    @property
    def token(self) -> str:
        proof = hmac.new(self.study.secret.encode(), self.user_id.encode(), "sha256").hexdigest()[:32]
        return f"{_code(self.study.design.name)}-{self.number}-{proof}"

    @property
    def link(self) -> str:
        """Browsers do not send what follows the #, so the token stays out of proxies' logs of pages."""
        return f"/search/#{self.token}"

    @property
    def places(self) -> range:
        """Tasks count from 1, and practice is 0."""
        return range(0 if self.study.design.practice else 1, len(self.study.design.task) + 1)

    def session_id(self, place: int) -> str:
        return f"{self.user_id}-{place or 'practice'}"


@lru_cache(maxsize=256)
def _code(name: str) -> str:
    """Stands for the study in links, since its name may give its conditions away."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


@lru_cache(maxsize=256)
def _path(directory: Path, code: str) -> Path:
    return directory / FOLDER / f"{code}.json"


def _read(path: Path) -> Study | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return _parsed(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=256)
def _parsed(path: Path, _version: object) -> Study:
    try:
        return Study.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise OstensiveError(f"{path} is damaged: {error.errors()[0]['msg']}.") from None


def find_study(directory: Path, name: str) -> Study | None:
    return _read(_path(directory, _code(name)))


def every_study(directory: Path) -> list[Study]:
    return sorted(filter(None, map(_read, (directory / FOLDER).glob("*.json"))), key=lambda study: study.design.name)


def study_named(directory: Path, name: str) -> Study:
    if study := find_study(directory, name):
        return study
    names = [each.design.name for each in every_study(directory)]
    raise unknown("study with participants", name, names, "studies with participants")


def holder_of(directory: Path, token: str) -> Participant | None:
    match = _TOKEN.fullmatch(token)
    if not match or not (study := _read(_path(directory, match[1]))) or study.closed:
        return None
    participant = Participant(study, int(match[2]))
    return (
        participant if participant.number <= study.invited and hmac.compare_digest(participant.token, token) else None
    )
