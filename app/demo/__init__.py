"""The demo: a bundled collection, and a simulated study of it."""
