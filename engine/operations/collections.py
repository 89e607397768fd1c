"""Searching collections, evaluating searches and simulating searchers."""

from .base import Operations


class CollectionOperations(Operations):
    pass
