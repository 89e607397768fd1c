"""Assembly: the CLI, the server, connect, the demo and the search page."""
