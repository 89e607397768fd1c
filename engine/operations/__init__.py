"""The operations of a Workspace, by subject. These modules import heavy libraries only when an operation runs."""
