"""Each measurement is made beside its peer, in the same run. See docs/performance.md."""
