"""Reading a mapping file, and saying what is wrong with it."""

import tomllib
from contextlib import closing
from typing import Any

from pydantic import ValidationError

from ....engine.errors import OstensiveError
from ..reading.lines import blocks, decoded
from ..reading.opening import open_sources
from .language import Mapping

MAX_BYTES = 1_000_000


def load_mapping(file: Any) -> Mapping:
    """`file` is a path or an open binary file."""
    with closing(open_sources(file)) as sources:
        source = next(sources, None)
        if source is None or not source.named:
            raise OstensiveError(f"{file}: a mapping is one TOML file.")
        if len(source.rewound().read(MAX_BYTES + 1)) > MAX_BYTES:
            raise source.error(f"a mapping may be {MAX_BYTES:,} bytes at most.")
        text = "".join(decoded(source, data, line) for line, data in blocks(source))
    try:
        return Mapping.model_validate(tomllib.loads(text))
    except RecursionError:
        raise source.error("is nested too deeply.") from None
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in error["loc"])
        place = place.replace(", event ", ", [[event]] ").replace(", fields,", ",")
        reason = "is missing" if error["type"] == "missing" else error["msg"].removeprefix("Value error, ")
        raise OstensiveError(f"{source.name}{place}: {reason.removeprefix('Input ').rstrip('.')}.") from None
    except ValueError as error:
        raise source.error(f"is not valid TOML: {error}.") from None
