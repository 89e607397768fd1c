"""Asking what other rankers would have suggested."""

from .base import Operations


class ExperimentOperations(Operations):
    pass
