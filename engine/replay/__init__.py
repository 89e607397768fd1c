"""Rebuilding the state of sessions from their events."""
