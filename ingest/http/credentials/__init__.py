"""Kinds of credential. Each module here defines `identify(service, token)`, which gives a `Caller` or None."""
