"""The store, replay, ranking and statistics, offered as the operations of a Workspace."""

from .errors import NotFound, OstensiveError
from .workspace import Workspace

__all__ = ["NotFound", "OstensiveError", "Workspace"]
