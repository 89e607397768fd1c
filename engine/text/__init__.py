"""Text analysis, the index and retrieval."""
