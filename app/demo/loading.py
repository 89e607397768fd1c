"""Filling a data directory with the demo."""

from os import PathLike
from pathlib import Path

from ...engine import OstensiveError
from ..connection import Connection

DATA = Path(__file__).with_name("data")
STUDY_FILES = sorted(Path(__file__).with_name("studies").glob("*.toml"))
COLLECTION = "everyday"
STUDY = "simulated-demo"
PEOPLE = 24
_MARKER = "demo.txt"


def load_demo(directory: str | PathLike[str], people: int = PEOPLE) -> None:
    """The directory must be new, empty, or the demo's from an earlier run, in which case it is left as it is."""
    with Connection(directory) as workspace:
        marker = workspace.directory / _MARKER
        if marker.exists():
            return
        if workspace.directory.exists() and any(workspace.directory.iterdir()):
            raise OstensiveError(
                f"{workspace.directory} is not empty, and the demo is kept apart from other data. Name a new "
                "directory, or leave out --data."
            )
        workspace.index(DATA / "articles.jsonl", collection=COLLECTION)
        workspace.simulate(
            topics=DATA / "topics.jsonl",
            qrels=DATA / "qrels.txt",
            study=STUDY,
            ranker=["f4", "f4po"],
            people=people,
            rounds=4,
            page=6,
            policy="per_document",
        )
        for file in STUDY_FILES:
            workspace.open_study(file.read_text(encoding="utf-8"), origin=file.name)
        marker.write_text(f"`ostensive demo` made this directory. The study {STUDY} is simulated.\n", encoding="utf-8")
