"""Measuring rankings of documents against judgements."""
