"""Ranking expansion terms from a session's evidence."""
