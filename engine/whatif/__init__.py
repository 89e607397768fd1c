"""Replaying a study under other rankers, with only what was known at each step."""
