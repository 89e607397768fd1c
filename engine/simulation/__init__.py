"""Simulated searchers, whose sessions are written to the log as ordinary events."""
