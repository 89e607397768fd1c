"""Analysing the Parquet exports of many servers with Spark. Only `cluster`, `job` and `placement` import pyspark."""

MANIFEST = "spark.json"
"""The file that marks a folder of results."""
