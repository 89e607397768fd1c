"""Measures, retention and comparisons."""

from .base import Operations


class AnalyticsOperations(Operations):
    pass
