"""Logging from a Python application, over HTTP or Kafka. Loads none of the engine."""

from .client import Client
from .session import Session

__all__ = ["Client", "Session"]
