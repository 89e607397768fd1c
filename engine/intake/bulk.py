"""The quick check of many records at once, derived from the models.

It only ever accepts. Rows that it doubts go to Pydantic, which judges and explains them.
"""

from collections.abc import Iterable
from datetime import tzinfo
from functools import cache
from typing import Any

import polars as pl

from ...schemas import RECORDS
from ...schemas.columns import FieldRule, columns, field_named, rules
from ...schemas.records import COMPARISONS
from ...schemas.validation import is_absent, with_unknown
from ...schemas.values import MAX_ID, Kind, object_text
from .cells import plain_ids, read_cells
from .rows import narrowed

_TYPES = pl.Enum(list(RECORDS))
_BITS = pl.Series([1 << place for place in range(len(RECORDS))], dtype=pl.UInt32)
DOUBTED = "?"
"""Stands in the column of attributes for a value that Pydantic has to look at."""


def fields_by_key(keys: Iterable[str]) -> dict[str, str] | None:
    """The field that each key names, leaving out unknown keys. None if two keys name one field."""
    named = {key: name for key in keys if (name := field_named(key))}
    return named if len(set(named.values())) == len(named) else None


def attributes_text(attributes: object, unknown: dict[str, Any]) -> str | None:
    try:
        return object_text(with_unknown(attributes, {k: value for k, value in unknown.items() if not is_absent(value)}))
    except ValueError:
        return DOUBTED


def check_table(frame: pl.DataFrame, zone: tzinfo) -> tuple[pl.DataFrame, pl.Series]:
    """The rows that are plainly valid, typed, and a mask of which rows they were."""
    named = fields_by_key(frame.columns)
    if named is None:
        return pl.DataFrame(), pl.repeat(False, frame.height, eager=True)
    unknown = [key for key in frame.columns if key not in named and frame[key].null_count() < frame.height]
    fields = frame.select(pl.col(key).alias(name) for key, name in named.items())
    if unknown or "attributes" in fields.columns:
        given = fields.get_column("attributes", default=pl.repeat(None, frame.height, eager=True))
        extra = pl.DataFrame([given.alias("attributes"), *(frame[key] for key in unknown)])
        fields = fields.with_columns(_attributes(extra))
    return check_fields(fields, zone) if fields.width else (fields, pl.repeat(False, frame.height, eager=True))


def _attributes(extra: pl.DataFrame) -> pl.Series:
    names = extra.columns[1:]
    flat = not any(dtype.is_nested() or dtype == pl.Object for dtype in extra.dtypes)
    distinct = extra.unique() if flat else extra
    texts = [attributes_text(given, dict(zip(names, rest, strict=True))) for given, *rest in distinct.iter_rows()]
    column = pl.Series("attributes", texts, pl.String)
    if not flat:
        return column
    rows = extra.join(distinct.with_row_index("\0"), extra.columns, "left", nulls_equal=True, maintain_order="left")
    return column.gather(rows["\0"])


def check_fields(fields: pl.DataFrame, zone: tzinfo) -> tuple[pl.DataFrame, pl.Series]:
    """As `check_table`, for a frame of known fields whose `attributes` come from `attributes_text`."""
    readable = pl.Series(["type" in fields.columns]).new_from_index(0, fields.height)
    typed: list[pl.Series] = []
    for cells in fields.iter_columns():
        if isinstance(cells.dtype, pl.Categorical | pl.Enum):
            cells = cells.cast(pl.String)
        if cells.dtype == pl.String and (empty := cells == "").any():
            cells = cells.set(empty.fill_null(False), None)
        elif cells.dtype.is_float() and cells.is_nan().any():
            cells = cells.fill_nan(None)
        if cells.null_count() == len(cells) and cells.name != "type":
            continue
        values = read_cells(cells, columns()[cells.name], zone).alias(cells.name)
        if cells.name in _id_fields():
            values = plain_ids(values)
        if values.null_count() > cells.null_count():
            readable &= values.is_not_null() | cells.is_null()
        typed.append(values)
    if not readable.any():
        return pl.DataFrame(), readable
    frame = pl.DataFrame(typed)
    filled, valid = _expressions(tuple(frame.columns))
    kinds = frame["type"].cast(_TYPES, strict=False).to_physical()
    frame = frame.hstack([_BITS.gather(kinds).alias("_type")]).with_columns(filled)
    accepted = readable & frame.select(valid).to_series()
    frame = frame if accepted.all() else frame.filter(accepted)
    if flags := [name for name in frame.columns if columns().get(name) is Kind.FLAG]:
        frame = frame.with_columns(pl.when(pl.col(name)).then(True).alias(name) for name in flags)
    return narrowed(frame, "_type"), accepted


@cache
def _id_fields() -> set[str]:
    return {name for fields in rules().values() for name, rule in fields.items() if rule.max_length == MAX_ID}


def _is_one_of(types: Iterable[str]) -> pl.Expr:
    """Each type has its own bit, since Polars takes longer to plan an `is_in` than to check a few thousand rows."""
    return pl.col("_type") & pl.lit(sum(1 << list(RECORDS).index(name) for name in types), pl.UInt32) != 0


@cache
def _expressions(present: tuple[str, ...]) -> tuple[list[pl.Expr], pl.Expr]:
    """What fills in defaults, and the condition that a row is valid, for a frame with these columns."""
    filled: list[pl.Expr] = []
    conditions: list[pl.Expr] = []
    possible = set(RECORDS)
    available = set(present)
    for name in list(columns())[1:]:
        types_by_rule: dict[FieldRule, list[str]] = {}
        for type_name, fields in rules().items():
            if name in fields:
                types_by_rule.setdefault(fields[name], []).append(type_name)
        value = pl.col(name) if name in present else pl.lit(None)
        defaults = [pl.when(_is_one_of(types)).then(pl.lit(rule.default)) for rule, types in types_by_rule.items()
                    if rule.default is not None and rule.default is not False]  # fmt: skip
        if defaults:
            filled.append(pl.coalesce(value, *defaults).alias(name))
            available.add(name)
        needing = [type_name for rule, types in types_by_rule.items() if rule.required for type_name in types]
        if name in present:
            allowed = pl.any_horizontal(
                _is_one_of(types) & _obeys(value, rule) for rule, types in types_by_rule.items()
            )
            conditions.append(value.is_null() | allowed)
            if needing:
                conditions.append(value.is_not_null() | ~_is_one_of(needing))
        else:
            possible.difference_update(needing)
    for needed in {model.one_of for model in RECORDS.values()} - {()}:
        types = [type_name for type_name, model in RECORDS.items() if model.one_of == needed]
        given = [pl.col(name).is_not_null() for name in needed if name in available]
        conditions.append(pl.any_horizontal(~_is_one_of(types), *given))
    for type_name, model in RECORDS.items():
        for left, relation, right in model.ordered:
            if {left, right} <= available:
                conditions.append(~_is_one_of([type_name]) | COMPARISONS[relation](pl.col(left), pl.col(right)))
    return filled, pl.all_horizontal(_is_one_of(possible), *conditions).fill_null(False)


def _obeys(value: pl.Expr, rule: FieldRule) -> pl.Expr:
    if rule.kind is Kind.OBJECT:
        return value != DOUBTED
    if rule.choices:
        return value.is_in(rule.choices)
    if rule.max_length is not None:
        return (value.list.len() if rule.kind is Kind.LIST else value.str.len_bytes()) <= rule.max_length
    if rule.lowest is not None and rule.highest is not None:
        return value.is_between(rule.lowest, rule.highest)
    return value.is_not_null()
