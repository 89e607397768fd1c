"""Each module has `run(size, scratch)`, which yields a `Comparison` for each thing that it measures."""
