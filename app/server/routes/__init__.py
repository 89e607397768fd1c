"""Routes that need more than `ingest` has. Each module here defines `add_routes(app, service)`."""
