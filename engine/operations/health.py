"""Search health: top queries, click-through and trends."""

from .base import Operations


class HealthOperations(Operations):
    pass
