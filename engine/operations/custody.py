"""Exporting the log and erasing from it."""

from .base import Operations


class CustodyOperations(Operations):
    pass
