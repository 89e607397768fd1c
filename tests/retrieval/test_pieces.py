import random

import polars as pl
import pytest
from ostensive.engine.text import pieces
from ostensive.engine.text.analysis import analyzer

PARTS = [
    *"aIiZ09 \n\t.,'-_<=\0",
    "é",
    "İ",
    "ı",
    "ß",
    "\u00ad",
    "\u0301",
    "\u0338",
    "ﬁ",
    "’",
    "搜索",
    "。",
    "the",
    "abcdefgh",
]


@pytest.mark.parametrize("language", ["english", "turkish"])
@pytest.mark.parametrize("compiled_at", [0, 10**9])
def test_the_words_of_the_pieces_are_the_words_of_the_text(monkeypatch, language, compiled_at):
    monkeypatch.setattr(pieces, "COMPILE_AT_BYTES", compiled_at)
    monkeypatch.setattr(pieces, "COMPILED_AT_BYTES", compiled_at)
    chance, words = random.Random(5), analyzer(language).words
    texts = [None, "", *("".join(chance.choices(PARTS, k=chance.randrange(40))) for _ in range(1500))]
    offsets, codes, distinct = pieces.cut(pl.Series(texts))
    assert len(set(distinct)) == len(distinct)
    for number, text in enumerate(texts):
        found = [word for code in codes[offsets[number] : offsets[number + 1]] for word in words(distinct[code])]
        assert found == words(text or ""), text
