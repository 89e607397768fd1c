"""The script that logs from a web page."""

from pathlib import Path

SCRIPT = Path(__file__).with_name("ostensive.js")
