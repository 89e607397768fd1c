"""The HTTP API, and the client through which `connect` uses it."""
