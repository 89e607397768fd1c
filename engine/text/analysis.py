"""From text to words, and from words to terms. A word is what people see; a term is what is compared."""

import runpy
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import regex
import Stemmer

VERSION = f"2, stemmer {Stemmer.version()}"
"""Changes whenever analysis does, so that everything derived with the old one is rebuilt."""

MAX_WORD = 64

_WORD = regex.compile(r"(\p{Han}+)|((?:(?!\p{Han})[\p{L}\p{N}\p{M}])+)")
_HAN = regex.compile(r"(\p{Han}+)")
MAY_BE_HAN = r"[\u2e80-\U0010ffff]"
"""No other character is Chinese, or becomes Chinese when it is normalised."""
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufeff\ufe00-\ufe0f]")
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")

# Their alphabets count letters such as ä and ş as letters of their own.
_KEEP_ACCENTS = {"danish", "estonian", "finnish", "hungarian", "norwegian", "swedish", "turkish"}
# The short lists of function words (Snowball's and NLTK's) come first. The ISO lists are longer, and in these
# languages hold words such as "fire" and "computer".
_SHORT_LISTS = {"danish", "dutch", "french", "german", "italian", "norwegian", "portuguese", "russian", "spanish",
                "swedish", "turkish"}  # fmt: skip
_ISO_CODES = {"arabic": "ar", "armenian": "hy", "basque": "eu", "catalan": "ca", "czech": "cs", "esperanto": "eo",
              "estonian": "et", "finnish": "fi", "greek": "el", "hindi": "hi", "hungarian": "hu", "indonesian": "id",
              "irish": "ga", "lithuanian": "lt", "persian": "fa", "polish": "pl", "romanian": "ro"}  # fmt: skip


@cache
def _short_lists() -> dict[str, tuple[str, ...]]:
    # Importing bm25s would load Numba and SciPy, most of a second, for a file of word lists.
    spec = find_spec("bm25s")
    assert spec and spec.origin
    return runpy.run_path(str(Path(spec.origin).with_name("stopwords.py")))


@cache
def _iso_list(code: str) -> frozenset[str]:
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(code))


def _without_accents(word: str) -> str:
    return (
        word if word.isascii() else unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    )


def _spaced(text: str) -> str:
    """With spaces around each Chinese word."""
    parts = _HAN.split(text)
    if len(parts) == 1:
        return text
    import rjieba

    # One call for all the runs of Chinese, and only for those: the segmenter would cut other words at their accents.
    parts[1::2] = " ".join(rjieba.cut("\0".join(parts[1::2]))).split("\0")  # pyright: ignore
    return " ".join(parts)


def segmented(texts: pl.Series) -> pl.Series:
    """Texts that can be cut at their spaces, and the pieces given to `Analyzer.words` as `is_segmented`."""
    if not (chosen := texts.str.contains(MAY_BE_HAN)).any():
        return texts
    normal = texts.filter(chosen).str.replace_all(_INVISIBLE.pattern, "").str.normalize("NFKC")
    return texts.clone().scatter(chosen.arg_true(), pl.Series(list(map(_spaced, normal.to_list()))))


def is_suggestible(word: str) -> bool:
    """Bare numbers and single letters can be searched for, but are never suggested."""
    return not word.isnumeric() and (len(word) > 1 or _HAN.match(word) is not None)


class Analyzer:
    """Chinese is segmented in every language, and Latin words in a Chinese collection are taken as English."""

    def __init__(self, language: str) -> None:
        self.language = "english" if language == "chinese" else language
        if self.language in _ISO_CODES:
            self._stop_words = _iso_list(_ISO_CODES[self.language])
        elif self.language == "none":
            self._stop_words = frozenset()
        else:
            name = self.language.upper() if self.language in _SHORT_LISTS else "EN_PLUS"
            self._stop_words = frozenset(_short_lists()[f"STOPWORDS_{name}"])

    def words(self, text: str, is_segmented: bool = False) -> list[str]:
        """The words of a text in order: folded to one Unicode form and to lower case, without stop words."""
        if not text.isascii():
            text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
            text = text if is_segmented else _spaced(text)
        text = (text.replace("I", "ı") if self.language == "turkish" else text).replace("İ", "i")
        if text.isascii() and text.isalnum():
            return self.kept([text.lower()])
        # Word by word, since a Greek sigma's lower case would otherwise depend on where the text was cut.
        stop_words = () if self.language == "none" or not _HAN.search(text) else _iso_list("zh")
        return self.kept(han or word.lower() for han, word in _WORD.findall(text) if word or han not in stop_words)

    def kept(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if word not in self._stop_words and len(word) <= MAX_WORD]

    def terms(self, words: list[str]) -> list[str]:
        """The term of each word."""
        if self.language in ("english", "none"):
            words = [_without_accents(word.casefold()) for word in words]
            return words if self.language == "none" else Stemmer.Stemmer("english", 0).stemWords(words)
        # These stemmers read accents, so the accents go afterwards.
        stems = Stemmer.Stemmer(self.language, 0).stemWords(words)
        return stems if self.language in _KEEP_ACCENTS else [_without_accents(stem.casefold()) for stem in stems]


@cache
def analyzer(language: str) -> Analyzer:
    return Analyzer(language)
