"""Ranking expansion terms from a session's evidence."""

from .own import load_plugin, register_ranker

__all__ = ["load_plugin", "register_ranker"]
