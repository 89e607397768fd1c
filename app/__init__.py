"""Assembly: the CLI, the server, connect, the demo and the search page."""

from .connection import Connection, connect

__all__ = ["Connection", "connect"]
