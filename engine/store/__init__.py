"""The DuckDB files of a data directory. No other code touches DuckDB."""

from .store import Store

__all__ = ["Store"]
