"""Each folder imports only from those before it, and only the store touches DuckDB."""

import ast
from importlib.util import resolve_name

import pytest

from tests.needs import ROOT

LAYERS = ["schemas", "engine", "ingest", "dashboard", "app"]


def imports_of(path):
    package = ".".join(["ostensive", *path.relative_to(ROOT).parts[:-1]])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports(layer):
    later = [f"ostensive.{name}." for name in LAYERS[LAYERS.index(layer) + 1 :]]
    found = [(path, name) for path in (ROOT / layer).rglob("*.py") for name in imports_of(path)]
    assert found
    for path, name in found:
        forbidden = later if path.is_relative_to(ROOT / "engine" / "store") else [*later, "duckdb."]
        assert not f"{name}.".startswith(tuple(forbidden)), f"{path.relative_to(ROOT)} imports {name}"
