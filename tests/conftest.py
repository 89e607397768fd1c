import os
import subprocess
import sys

import pytest

from tests.needs import program


@pytest.fixture
def workspace(tmp_path):
    from ostensive.app import connect

    with connect(tmp_path / "data") as opened:
        yield opened


@pytest.fixture
def cli(tmp_path):
    """Runs the real command on the same data directory as `workspace`, and checks its exit status."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "ostensive.app", *map(str, arguments)],
            env=os.environ | {"OSTENSIVE_DATA": str(tmp_path / "data")},
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()
