"""User Behavior Insights (UBI), versions 1.0 to 1.3."""

from .conversion import Kind, convert

__all__ = ["Kind", "convert"]
