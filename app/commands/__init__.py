"""Commands that are not operations. Each module here defines a click `command`, and imports heavy libraries in it."""
