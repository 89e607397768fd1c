"""What some tests need from the machine. They skip where it is missing, and fail instead under CI=true."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests" / "cases"


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def shared_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        missing(f"needs the third-party data ../shared/data/{name}")
    return path


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(f"needs {names[0]} on PATH")
