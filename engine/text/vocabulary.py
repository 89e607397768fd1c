"""Numbering words and terms, so that everything after analysis works on integer arrays."""

import re
import threading
from collections.abc import Iterable
from itertools import chain, filterfalse

import numpy as np
import polars as pl

from ..arrays import FEW, Array, Growing, looked_up, offsets_of, spans
from .analysis import analyzer, is_suggestible, segmented
from .pieces import cut

_REMEMBERED_PIECES = 1_000_000
_REMEMBERED_LENGTH = 24
_PLAIN = re.compile("[a-z0-9]+")


class Vocabulary:
    """Ids are given out as words are first met, and last only as long as this object."""

    def __init__(self, language: str) -> None:
        self.analyzer = analyzer(language)
        self.words: list[str] = []
        self.terms: list[str] = []
        self.term_ids: dict[str, int] = {}
        self.term_of = Growing(np.int32)
        """For each word, its term."""
        self.spellings: dict[int, list[int]] = {}
        """The words of each term that has several."""
        self.first_word = Growing(np.int32)
        """For each term, the first of its words to be met."""
        self.suggestible = Growing(np.bool_)
        self.letters = Growing(np.uint8)
        self.letter_offsets = Growing(np.int64, (0,))
        """Each word's UTF-8 bytes are `letters[letter_offsets[word]:letter_offsets[word + 1]]`."""
        self._spelled = pl.Series(dtype=pl.String)
        self._word_ids: dict[str, int] = {}
        self._pieces: dict[str, tuple[int, ...]] = {}
        self._lock = threading.RLock()

    def encode(self, texts: pl.Series) -> tuple[Array, Array]:
        """(offsets, words): the word ids of text `i`, in order, are `words[offsets[i]:offsets[i + 1]]`."""
        if not len(texts):
            return np.zeros(1, np.int64), np.empty(0, np.int32)
        offsets, codes, distinct = cut(segmented(texts))
        with self._lock:
            # A piece of lower-case ASCII is a word as it stands, or nothing. Only the others need analysing.
            ids = self._plain_ids(distinct)
            if len(others := np.flatnonzero(ids < 0)):
                unknown = [distinct[place] for place in others.tolist()]
                self._learn(self.analyzer.kept(filter(_PLAIN.fullmatch, unknown)))
                ids[others] = self._plain_ids(unknown)
                others = np.flatnonzero(ids < 0)
            if not len(others):
                return offsets, ids[codes]
            analysed = self._analysed([distinct[place] for place in others.tolist()])
        sizes, starts = np.ones(len(ids), np.int32), np.arange(len(ids))
        sizes[others] = np.fromiter(map(len, analysed), np.int32, len(analysed))
        starts[others] = len(ids) + offsets_of(sizes[others])[:-1]
        flat, lengths = np.append(ids, np.fromiter(chain.from_iterable(analysed), np.int32)), sizes[codes]
        words = flat[spans(starts[codes], lengths) if sizes.max(initial=0) > 1 else starts[codes[lengths > 0]]]
        return offsets_of(lengths)[offsets], words

    def _plain_ids(self, pieces: list[str]) -> Array:
        """The id of each piece that is a known word in ASCII; -1 for the others."""
        ids = looked_up(self._word_ids, pieces, np.int32)
        if not "".join(pieces).isascii():
            ids[~np.fromiter(map(str.isascii, pieces), bool, len(pieces))] = -1
        return ids

    def _analysed(self, pieces: list[str]) -> list[tuple[int, ...]]:
        with self._lock:
            known = self._pieces
            new = {piece: self.analyzer.words(piece, is_segmented=True) for piece in pieces if piece not in known}
            self._learn(chain.from_iterable(new.values()))
            id_of = self._word_ids.__getitem__
            fresh = {piece: tuple(map(id_of, words)) for piece, words in new.items()}
            analysed = [known[piece] if piece in known else fresh[piece] for piece in pieces]
            if len(known) > _REMEMBERED_PIECES:
                known.clear()
            known.update((piece, ids) for piece, ids in fresh.items() if len(piece) <= _REMEMBERED_LENGTH)
            return analysed

    def spelled(self, ids: Array) -> pl.Series:
        """The words with these ids."""
        if len(ids) < FEW + (len(self.words) - len(self._spelled)) // 4:
            return pl.Series([self.words[word] for word in ids.tolist()], dtype=pl.String)
        with self._lock:
            if new := self.words[len(self._spelled) :]:
                self._spelled = pl.concat([self._spelled, pl.Series(new)], rechunk=True)
        return self._spelled[ids]

    def ids_of(self, words: list[str]) -> Array:
        """The ids of words that came out of analysis."""
        with self._lock:
            ids = looked_up(self._word_ids, words, np.int32)
            new = [words[place] for place in np.flatnonzero(ids < 0).tolist()]
            self._learn(new)
            ids[ids < 0] = list(map(self._word_ids.__getitem__, new))
            return ids

    def _learn(self, words: Iterable[str]) -> None:
        new = list(filterfalse(self._word_ids.__contains__, dict.fromkeys(words)))
        if not new:
            return
        term_of, first_words = [], []
        for word_id, term in enumerate(self.analyzer.terms(new), len(self.words)):
            term_id = self.term_ids.setdefault(term, len(self.terms))
            if term_id == len(self.terms):
                self.terms.append(term)
                first_words.append(word_id)
            else:
                settled = len(self.first_word)
                first = int(self.first_word.values[term_id]) if term_id < settled else first_words[term_id - settled]
                self.spellings.setdefault(term_id, [first]).append(word_id)
            term_of.append(term_id)
        self._word_ids.update(zip(new, range(len(self.words), len(self.words) + len(new)), strict=True))
        self.words += new
        self.term_of.extend(term_of)
        self.first_word.extend(first_words)
        self.suggestible.extend(list(map(is_suggestible, new)))
        encoded = [word.encode() for word in new]
        self.letter_offsets.extend(len(self.letters) + np.cumsum(list(map(len, encoded))))
        self.letters.extend(np.frombuffer(b"".join(encoded), np.uint8))
