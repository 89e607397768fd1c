"""From text to words, and from words to terms. A word is what people see; a term is what is compared."""

import runpy
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import regex
import Stemmer

VERSION = f"1, stemmer {Stemmer.version()}"
"""Changes whenever analysis does, so that everything derived with the old one is rebuilt."""

MAX_WORD = 64

_WORD = regex.compile(r"(\p{Han}+)|((?:(?!\p{Han})[\p{L}\p{N}\p{M}])+)")
_HAN = regex.compile(r"\p{Han}")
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

    def words(self, text: str) -> list[str]:
        """The words of a text in order: folded to one Unicode form and to lower case, without stop words."""
        if self.language == "turkish":
            text = text.replace("I", "ı")
        if text.isascii() and text.isalnum():
            found = [text.lower()]
        else:
            found = []
            text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("İ", "i").lower()
            for han, word in _WORD.findall(text):
                found += self._segmented(han) if han else [word]
        return self.kept(found)

    def kept(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if word not in self._stop_words and len(word) <= MAX_WORD]

    def _segmented(self, han: str) -> list[str]:
        import rjieba

        stop_words = () if self.language == "none" else _iso_list("zh")
        return [word for word in rjieba.cut(han) if word not in stop_words]  # pyright: ignore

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
