"""The API's routes. Each module here defines `add_routes(app, service)`, and is found without being listed."""
