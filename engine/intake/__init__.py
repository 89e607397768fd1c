"""Validating, identifying and de-duplicating records on their way into the log."""
