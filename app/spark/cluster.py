"""A Spark session for the command line."""

import os
import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from ...engine import OstensiveError

# Spark's ports take code from anyone who can reach them, so a job on one machine does not offer them to others.
_ON_ONE_MACHINE = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


@contextmanager
def session_on(master: str, settings: Mapping[str, str]) -> Iterator[SparkSession]:
    """Spark's failures within the block become errors without a stack trace."""
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise OstensiveError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # Records cross as Arrow, and never as pandas frames.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    defaults = {"spark.ui.enabled": "false", "spark.log.level": "ERROR"}
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        defaults |= _ON_ONE_MACHINE
    try:
        builder = SparkSession.Builder().appName("ostensive").master(master)
        with builder.config(map={**defaults, **settings}).getOrCreate() as spark:
            yield spark
    except (PySparkException, Py4JError) as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        raise OstensiveError(f"Spark failed: {' '.join(lines[-2:]).strip()[:1000]}") from None
