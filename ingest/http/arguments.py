"""An operation's arguments as they come in a query string or a JSON body."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, get_origin

import polars as pl
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, create_model
from starlette.datastructures import QueryParams

from ...engine.errors import OstensiveError, unknown
from ...engine.operations.base import Operation, Parameter
from ...schemas.values import MAX_INTEGER


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    try:
        return pl.DataFrame(rows, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError, OverflowError):
        raise ValueError("should be rows whose columns each hold one kind of value") from None


def is_scalar(parameter: Parameter) -> bool:
    return parameter.kind in (str, int, float, bool) or get_origin(parameter.kind) is Literal


def _annotation(parameter: Parameter) -> Any:
    kind: Any = parameter.kind
    if kind is int:
        kind = Annotated[int, Field(ge=-MAX_INTEGER, le=MAX_INTEGER)]
    elif "DataFrame" in str(kind):  # Modules of operations name it only in a string, to keep Polars unloaded.
        kind = Annotated[list[dict[str, Any]], AfterValidator(_frame)]
    elif not is_scalar(parameter):
        kind = Any
    return list[kind] if parameter.many else kind


class Arguments:
    """The operation's parameters, under the names that the CLI gives them."""

    def __init__(self, operation: Operation) -> None:
        self.parameters = {parameter.name.rstrip("_"): parameter for parameter in operation.parameters}

    @cached_property
    def _model(self) -> type[BaseModel]:
        # Numbered, because a parameter may be called what a model's own attribute is.
        fields: dict[str, Any] = {
            f"field{place}": (
                _annotation(each),
                Field(... if each.required else each.default, alias=name, description=each.help),
            )
            for place, (name, each) in enumerate(self.parameters.items())
        }
        return create_model("Arguments", __config__=ConfigDict(allow_inf_nan=False), **fields)

    def schema(self) -> dict[str, Any]:
        return self._model.model_json_schema()

    def in_query(self, query: QueryParams) -> dict[str, Any]:
        many = {name for name, parameter in self.parameters.items() if parameter.many}
        return {name: query.getlist(name) if name in many else query[name] for name in query if name != "key"}

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The keyword arguments for the operation."""
        given = {name.replace("-", "_"): value for name, value in given.items() if value is not None}
        for name, value in list(given.items()):
            if name not in self.parameters:
                raise OstensiveError(str(unknown("parameter", name, self.parameters)))
            if value == "" and not self.parameters[name].required:
                # `?new` is a flag, and `?study=` a field of a form that was left empty.
                del given[name]
                given |= {name: True} if self.parameters[name].kind is bool else {}
        try:
            values = self._model.model_validate(given).__dict__.values()
        except ValidationError as error:
            first = error.errors()[0]
            raise OstensiveError(f"{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}.") from None
        named = zip(self.parameters.items(), values, strict=True)
        return {parameter.name: value for (name, parameter), value in named if name in given}
