import random
import unicodedata
from typing import get_args

import polars as pl
import pytest
import regex
from ostensive.engine.text.analysis import MAY_BE_HAN, analyzer, is_suggestible
from ostensive.engine.text.vocabulary import Vocabulary
from ostensive.schemas.records import Language


def terms(text, language="english"):
    return analyzer(language).terms(analyzer(language).words(text))


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("english", "The Ferries' résumés", "ferry resume"),
        ("english", "ＦＥＲＲＹ ﬁre cafe\u0301 co\u00adoperate", "ferry fire café cooperate"),
        ("german", "die Häuser der Straße", "Haus Strasse"),
        ("french", "l'éducation des chevaux", "education cheval"),
        ("finnish", "taloissa ja autolla", "talo auto"),
        ("turkish", "IŞIK İstanbul", "ışık istanbul"),
        ("russian", "и книгами", "книга"),
    ],
)
def test_forms_of_a_word_are_one_term(language, one, other):
    assert terms(one, language) == terms(other, language)
    assert len(terms(one, language)) == len(other.split())


def test_chinese_is_segmented_with_no_setting():
    assert analyzer("english").words("港版iPhone6的售价，员工培训") == ["港版", "iphone6", "售价", "员工", "培训"]


def test_texts_that_skip_the_segmenter_cannot_hold_chinese():
    others = regex.sub(MAY_BE_HAN, "", "".join(map(chr, range(0x110000))))
    assert len(others) > 10_000 and not regex.search(r"\p{Han}", unicodedata.normalize("NFKC", others))


def test_words_of_substance_are_not_stop_words():
    assert len(terms("fire computer world information system 安全")) == 6


def test_combining_marks_stay_in_their_word():
    assert analyzer("none").words("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


def test_numbers_and_single_letters_are_not_suggested():
    assert list(filter(is_suggestible, ["1994", "x", "я", "٣٤", "b12", "猫", "ox"])) == ["b12", "猫", "ox"]


@pytest.mark.parametrize("language", get_args(Language))
def test_every_language_analyses(language):
    assert len(terms("zzyzx quokka", language)) == 2


@pytest.mark.parametrize("count", [3, 500, 40_000])
def test_bulk_analysis_equals_analysis_of_each_text(count):
    rng, vocabulary = random.Random(count), Vocabulary("english")
    pieces = ["Ferry", "the", "deck,hull", " ", " ", " ", "\n", "\t", "破冰游戏", "é", "-", "\u3000", "1.5"]
    pieces += ["的", "北京大", "学", "\u200d", "㈱", "⼈", "，", "\0", "Ｉ", "\u0301", "Α.Σ"]
    texts = [None, "", *("".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(count))]
    offsets, words = vocabulary.encode(pl.Series(texts))
    found = [[vocabulary.words[word] for word in words[offsets[row] : offsets[row + 1]]] for row in range(len(texts))]
    assert found == [analyzer("english").words(text or "") for text in texts]
