"""Results in the forms in which they leave the engine."""

import inspect
import json
from typing import Any

import polars as pl

from .specs import Registry, defaults_of


def in_utc(frame: pl.DataFrame) -> pl.DataFrame:
    """The store's times are UTC without saying so. Results say so."""
    return frame.with_columns(pl.col(pl.Datetime).dt.replace_time_zone("UTC"))


def described(registry: Registry[Any], name: str) -> pl.DataFrame:
    rows = [
        (
            key,
            ", ".join(f"{parameter}={default}" for parameter, default in defaults_of(formula).items()),
            " ".join((inspect.getdoc(formula) or "").split()),
        )
        for key, formula in registry.formulas.items()
    ]
    return pl.DataFrame(rows, [name, "parameters", "description"], orient="row")


def to_json(result: Any) -> str:
    """A frame is an array of objects. Numbers that are not finite are null."""
    if isinstance(result, pl.DataFrame):
        return result.write_json()
    if isinstance(result, dict):
        return "{" + ",".join(f"{json.dumps(str(name))}:{to_json(value)}" for name, value in result.items()) + "}"
    if isinstance(result, list | tuple):
        return "[" + ",".join(map(to_json, result)) + "]"
    if isinstance(result, float) and result - result != 0:
        return "null"
    return json.dumps(result, ensure_ascii=False, default=str)


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """With lists and structs as JSON text."""
    return frame.with_columns(
        pl.when(pl.col(name).is_not_null())
        .then(pl.struct(v=pl.col(name)).struct.json_encode().str.slice(5).str.head(-1))
        .alias(name)
        for name, dtype in frame.schema.items()
        if dtype.is_nested()
    )


def to_csv(frame: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, in the header too."""

    def inert(text: pl.Expr) -> pl.Expr:
        runs = text.str.contains(r"^(?:\s*[=+@-]|[\t\r])") & ~text.str.contains(r"^-[0-9]+(?:\.[0-9]+)?$")
        return pl.when(runs).then("'" + text).otherwise(text).alias(text.meta.output_name())

    frame = flattened(frame).with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    frame = frame.with_columns(inert(pl.col(name)) for name, dtype in frame.schema.items() if dtype == pl.String)
    frame.columns = (
        pl.DataFrame({"name": frame.columns}, {"name": pl.String}).select(inert(pl.col("name")))["name"].to_list()
    )
    return frame.write_csv()
