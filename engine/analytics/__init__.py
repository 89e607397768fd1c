"""Measures, retention and comparisons."""
