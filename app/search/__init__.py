"""The search page: its files in `static`, and what the server works out for it."""
