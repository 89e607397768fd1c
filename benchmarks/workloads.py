"""Seeded, simulated collections and logs."""

from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
import rjieba

VOCABULARY = 200_000
SESSION = (
    ["query", "click", "view", "judgement", "judgement", "judgement", "terms_suggested", "term_added"]
    + ["query", "click", "view", "judgement", "judgement", "judgement", "term_added", "feedback"]
    + ["judgement", "judgement", "term_removed", "rating"]
)
"""The events of every session: three searches and eight relevant documents."""


def vocabulary(size: int = VOCABULARY) -> pl.Series:
    """Made-up words that stemming leaves alone, so that every engine sees the same terms."""
    syllables = [consonant + vowel for consonant in "bdfgkmnprtvz" for vowel in "aou"]
    words, base = [], len(syllables)
    for number in range(size):
        word = ""
        while number or not word:
            number, digit = divmod(number, base)
            word += syllables[digit]
        words.append(word + "k")
    return pl.Series(words)


def zipf(rng: np.random.Generator, count: int, size: int = VOCABULARY) -> np.ndarray:
    weights = np.cumsum(1 / np.arange(1, size + 1))
    return np.searchsorted(weights, rng.random(count) * weights[-1])


def english(rng: np.random.Generator, count: int) -> pl.Series:
    stop_words = ["the", "of", "and", "a", "to", "in", "is", "that", "it", "was", "for", "on", "with", "as", "by"]
    numbers = np.arange(VOCABULARY)
    stems, endings = (
        vocabulary().gather(numbers // 2),
        pl.Series(["", "s", "", "ed", "", "ing"]).gather(numbers % 6),
    )
    words = pl.concat([pl.Series(stop_words), stems + endings]).gather(zipf(rng, count))
    marks = pl.Series(["", ",", "."]).gather(rng.choice(3, count, p=[0.89, 0.06, 0.05]))
    return words.str.to_titlecase().zip_with((marks == ".").shift(1, fill_value=True), words) + marks + " "


def chinese(rng: np.random.Generator, count: int) -> pl.Series:
    common = [bytes((row, cell)).decode("gb2312") for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF)]
    # What the segmenter joins in random text, without guessing, is in its dictionary.
    noise = "".join(rng.choice(common, 3_000_000))
    known = pl.Series(list(dict.fromkeys(word for word in rjieba.cut(noise, False) if len(word) > 1)))
    words = pl.concat([pl.Series(["的", "了", "是", "在"]), known])
    marks = pl.Series(["", "，", "。"]).gather(rng.choice(3, count, p=[0.86, 0.1, 0.04]))
    return words.gather(zipf(rng, count, len(words))) + marks


def lists(items: pl.Series, length: int) -> pl.Series:
    return items.reshape((-1, length)).arr.to_list()


def documents(count: int, words: int = 400, seed: int = 1, first: int = 0) -> pl.DataFrame:
    """Zipf text. 400 words are about 280 distinct terms."""
    tokens = vocabulary().gather(zipf(np.random.default_rng(seed), count * words))
    doc_id = "d" + pl.int_range(first, first + count, eager=True).cast(pl.String)
    return pl.DataFrame({"type": "document", "doc_id": doc_id, "text": lists(tokens, words).list.join(" ")})


def events(count: int, collection: int = 50_000, seed: int = 2, first: int = 0, together: int = 200) -> pl.DataFrame:
    """About 180 bytes each as JSON, in time order, with `together` sessions under way at once.

    `first` numbers the first event, so that several calls make one log.
    """
    rng, words, length = np.random.default_rng(seed + first), vocabulary(), len(SESSION)
    number = np.arange(first, first + count)
    session = number // (together * length) * together + number % together
    step = number // together % length

    def terms(each: int) -> pl.Series:
        return lists(words.gather(zipf(rng, count * each, 20_000)), each)

    def when(kinds: str, value: pl.Series | np.ndarray | pl.Expr) -> pl.Expr:
        return pl.when(pl.col("type").is_in(kinds.split())).then(value)

    def named(prefix: str, numbers: np.ndarray) -> pl.Series:
        return prefix + pl.Series(numbers).cast(pl.String)

    results = lists(named("d", rng.integers(collection, size=count * 10)), 10)
    # A stride through the collection gives each of a session's steps its own document.
    document = (session * 7919 + step * (1 + session % 97)) % collection
    moment = pl.lit(datetime(2026, 1, 1)) + pl.duration(milliseconds=pl.Series(number * 10_000 // together))
    return pl.DataFrame({"type": pl.Series(SESSION).gather(step)}).with_columns(
        session_id=named("s", session),
        timestamp=moment.dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ"),
        event_id=named("e", number),
        user_id=named("u", session // 6),
        condition=pl.Series(["f4", "f4po"]).gather(session % 2),
        text=when("query", terms(3).list.join(" ")),
        results=when("query feedback", results),
        doc_id=when("click view judgement", named("d", document)),
        rank=when("click", rng.integers(1, 11, count)),
        dwell_ms=when("view", rng.integers(500, 60_000, count)),
        grade=when("judgement", rng.integers(1, 11, count)),
        terms=when("terms_suggested", terms(5)),
        term=when("term_added term_removed", terms(1).list.first()),
        item=when("rating", pl.lit("satisfaction")),
        value=when("rating", rng.integers(1, 6, count)),
    )


def json_lines(frame: pl.DataFrame) -> pl.Series:
    """Each row as JSON, without its null fields."""
    text = frame.select(pl.struct(pl.all()).struct.json_encode()).to_series()
    return text.str.replace_all(r',"\w+":null', "")


def write_lines(file: Path | BinaryIO, frame: pl.DataFrame) -> None:
    json_lines(frame).to_frame().write_csv(file, include_header=False, quote_style="never")


def write_events(path: Path, count: int, first: int = 0, **options: int) -> Path:
    with path.open("wb") as file:
        for start in range(first, first + count, 500_000):
            write_lines(file, events(min(500_000, first + count - start), first=start, **options))
    return path
