"""The DuckDB file. No other code touches DuckDB."""
