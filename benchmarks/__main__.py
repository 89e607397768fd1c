"""python -m benchmarks [NAME ...] [--size small|large]: run the modules in `suites` and print a Markdown table."""

import argparse
import importlib
import pkgutil
import shutil
import tempfile
from pathlib import Path

from . import suites
from .harness import HEADER, SIZES, PeerMissing


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("suites", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--size", choices=SIZES, help="by default small, then large")
    options = parser.parse_args()
    if strangers := set(options.suites) - set(names):
        parser.error(f"no such suite: {', '.join(strangers)}")
    print(HEADER)
    for name in options.suites or names:
        for size in [options.size] if options.size else SIZES:
            scratch = Path(tempfile.mkdtemp(prefix="ostensive-benchmark-"))
            try:
                for comparison in importlib.import_module(f"{suites.__name__}.{name}").run(size, scratch):
                    print(comparison, flush=True)
            except PeerMissing as error:
                print(f"| {name}, {size} | not run: {error} | | | | |")
            finally:
                shutil.rmtree(scratch)


main()
