"""`ostensive spark`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from ...engine import OstensiveError
from ...engine.operations.base import OPERATIONS
from ..cli import click_parameter
from ..output import deliver
from . import output_option

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_RANKING = [each for each in OPERATIONS["terms"].parameters if each.name in ("ranker", "evidence", "top", "new")]


@click.command("spark", params=[click_parameter(each) for each in _RANKING])
@click.argument("exports", nargs=-1, required=True, type=_FILE)
@click.option("--to", required=True, type=click.Path(path_type=Path), help="The new folder for the results.")
@click.option("--master", default="local[*]", show_default=True, help="The cluster, such as spark://HOST:7077.")
@click.option("--conf", multiple=True, metavar="NAME=VALUE", help="A setting of Spark's. Repeat it for more.")
@click.option("--partitions", type=int, help="By default one for 2 million records, and at least one for each core.")
@click.option("--plugin", "plugins", type=_FILE, multiple=True, help="A Python file that registers your own rankers.")
@output_option
def command(exports: tuple[Path, ...], to: Path, master: str, conf: tuple[str, ...], output: str, **given: Any) -> None:
    """Replay, measure and rank the sessions of many Parquet exports with Spark.

    Give the folder that it writes as --data to retention, compare, report and the other statistics.
    """
    if malformed := [setting for setting in conf if "=" not in setting]:
        raise OstensiveError(f"--conf should be NAME=VALUE, not {malformed[0]!r}.")
    if not find_spec("pyspark"):
        raise OstensiveError("This needs pyspark. Install Ostensive with its extra: pip install '.[spark]'.")
    from ..spark.cluster import session_on
    from ..spark.job import analyse

    with session_on(master, dict(setting.split("=", 1) for setting in conf)) as spark:
        result = analyse(spark, exports, to, **given)
    deliver(result, output)
    if result.rejected:
        raise SystemExit(1)
