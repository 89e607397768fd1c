"""Mappings: TOML files that say how the rows of any log become records."""
