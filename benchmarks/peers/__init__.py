"""The same work done by other software. Files named `xapian_*` are for a Python that has Xapian."""
