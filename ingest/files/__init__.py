"""Readers that turn files into batches for `append`."""
