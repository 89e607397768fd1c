"""Texts as bags of words: the rows of a sparse matrix."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from ..kernel import Kernel
from .vocabulary import Vocabulary


class Bags(NamedTuple):
    """Row `i` has the distinct `words[offsets[i]:offsets[i + 1]]`, in order of first use, and their `counts`."""

    offsets: Array
    words: Array
    counts: Array


def full_text(documents: pl.DataFrame) -> pl.Series:
    """Title and text together; empty where both are unknown."""
    return documents.select(pl.concat_str("title", "text", separator=" ", ignore_nulls=True)).to_series()


def bags_of(vocabulary: Vocabulary, texts: pl.Series) -> Bags:
    offsets, words = vocabulary.encode(texts)
    return Bags(*_counted.sized(len(words))(offsets, words, len(vocabulary.words)))


@Kernel
def _counted(offsets: Array, tokens: Array, word_count: int) -> tuple[Array, Array, Array]:
    ends = np.zeros(len(offsets), np.int64)
    words, counts = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.uint16)
    places = np.zeros(word_count, np.int32)
    size = 0
    for row in range(len(offsets) - 1):
        start = size
        for token in range(offsets[row], offsets[row + 1]):
            word = tokens[token]
            place = places[word] - 1
            if place < start:
                words[size], counts[size] = word, 1
                size += 1
                places[word] = size
            elif counts[place] < 65_535:
                counts[place] += 1
        ends[row + 1] = size
    return ends, words[:size], counts[:size]
