"""Following the query's terms through a session, which also numbers its iterations."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array, offsets_of
from ..kernel import Kernel
from ..text.vocabulary import Vocabulary
from .codes import FEEDBACK, INITIAL, QUERY, SOURCES, SUGGESTED, SUGGESTION, TERM_ADDED, TERM_REMOVED, USER
from .records import Records

_MAX_WORDS = 2_000_000


class Episodes(NamedTuple):
    """One entry for each time that a term joined the query, in order."""

    term: Array
    """An index into `QueryTerms.terms`."""
    spelling: Array
    """An index into `QueryTerms.words`: the session's commonest spelling, or among equals the first to get there."""
    source: Array
    hidden: Array
    added_row: Array
    removed_row: Array
    """-1 if it is still in the query."""


class QueryTerms(NamedTuple):
    iterations: Array
    """For each row, the iteration once it has happened."""
    episodes: Episodes
    words: list[str]
    terms: list[str]


@lru_cache(maxsize=64)
def _vocabulary(language: str) -> Vocabulary:
    return Vocabulary(language)


def follow_terms(events: Records, kinds: Array, offsets: Array, search_rows: Array, languages: list[str]) -> QueryTerms:
    """`languages` has the language of each session's collection."""
    relevant = (kinds == TERM_ADDED) | (kinds == TERM_REMOVED) | (kinds == SUGGESTED)
    relevant[search_rows] = True
    rows = np.flatnonzero(relevant)
    act_offsets = rows.searchsorted(offsets)

    def followed() -> tuple[Array, Array, list[str], list[str]]:
        acts = kinds[rows]
        starts, ends, tokens, term_of, words, terms = _encoded(events, rows, acts, languages, act_offsets)
        sources, hidden = events.choices("source", SOURCES, rows), events.numbers("hidden", 0, rows) > 0
        follow = _follow.sized(4 * int(len(rows) + (ends - starts).sum()))
        return *follow(act_offsets, acts, starts, ends, tokens, term_of, sources, hidden, len(terms)), words, terms

    # Most of a live session's new events leave its query as it was.
    is_one = len(languages) == 1
    rises, found, words, terms = events.latest(rows, languages[0], followed) if is_one else followed()
    steps = np.zeros(len(kinds), np.int64)
    steps[rows] = rises
    total = offsets_of(steps)
    iterations = total[1:] - (total[offsets[:-1]] - 1).repeat(offsets[1:] - offsets[:-1])
    term, spelling, source, is_hidden, added, removed = found.T
    episodes = Episodes(term, spelling, source, is_hidden > 0, rows[added], np.where(removed < 0, -1, rows[removed]))
    return QueryTerms(iterations, episodes, words, terms)


def _texts(events: Records, rows: Array, kinds: Array) -> tuple[Array, pl.Series]:
    """What these searches, term events and lists say: for each an index into the texts, or -1 if it has none."""
    codes, texts = np.full(len(rows), -1), pl.Series(dtype=pl.String)
    is_search, is_list = kinds <= FEEDBACK, kinds == SUGGESTED
    for name, chosen in (("text", is_search), ("term", ~is_search & ~is_list), ("terms", is_list)):
        if chosen.any():
            indices, values = events.once_each(rows[chosen], name)
            given = values.is_not_null().to_numpy()[indices] if values.null_count() else True
            codes[chosen] = np.where(given, indices + len(texts), -1)
            texts.append(values.list.join(" ") if name == "terms" else values)
    return codes, texts


def _encoded(
    events: Records, rows: Array, kinds: Array, languages: list[str], offsets: Array
) -> tuple[Array, Array, Array, Array, list[str], list[str]]:
    """Each row's range of `tokens` (starting at -1 if it has no text), with words and terms numbered from 0."""
    starts, ends = np.full((2, len(rows)), -1)
    tokens, term_of, words, terms = np.empty(0, np.int64), np.empty(0, np.int64), [], []
    for language in (distinct := dict.fromkeys(languages)):
        if len(_vocabulary(language).words) > _MAX_WORDS:
            _vocabulary.cache_clear()
        vocabulary, chosen = _vocabulary(language), np.arange(len(rows))
        if len(distinct) > 1:
            chosen = chosen[np.repeat([other == language for other in languages], np.diff(offsets))]
        codes, texts = _texts(events, rows[chosen], kinds[chosen])
        chosen, codes = chosen[codes >= 0], codes[codes >= 0]
        bounds, word_ids = vocabulary.encode(texts)
        starts[chosen], ends[chosen] = bounds[codes] + len(tokens), bounds[codes + 1] + len(tokens)
        used_words, local_words = _renumbered(word_ids)
        used_terms, local_terms = _renumbered(vocabulary.term_of.values[used_words])
        tokens = np.concatenate((tokens, local_words + len(words)))
        term_of = np.concatenate((term_of, local_terms + len(terms)))
        words += map(vocabulary.words.__getitem__, used_words.tolist())
        terms += map(vocabulary.terms.__getitem__, used_terms.tolist())
    return starts, ends, tokens, term_of, words, terms


def _renumbered(ids: Array) -> tuple[Array, Array]:
    if len(ids) < 10_000:
        used = np.array(sorted(set(ids.tolist())), ids.dtype)
        return used, used.searchsorted(ids)
    used = np.bincount(ids) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[ids]


@Kernel
def _follow(
    offsets: Array,
    kinds: Array,
    starts: Array,
    ends: Array,
    tokens: Array,
    term_of: Array,
    sources: Array,
    hidden: Array,
    term_count: int,
) -> tuple[Array, Array]:
    """Whether each act starts an iteration, and the episodes as rows in the order of `Episodes`' fields."""
    rises = np.zeros(len(kinds), np.int64)
    capacity = 0
    for act in range(len(kinds)):
        if kinds[act] != SUGGESTED:
            capacity += ends[act] - starts[act]
    episodes = np.empty((capacity, 6), np.int64)
    in_query = np.empty(capacity, np.int64)
    # Arrays by term or word hold the act or session that last wrote to them, and so never need clearing.
    open_episode = np.full(term_count, -1)
    in_text, in_search, in_list = np.full(term_count, -2), np.full(term_count, -2), np.full(term_count, -2)
    best_word, term_session = np.zeros(term_count, np.int64), np.full(term_count, -1)
    uses, word_session = np.zeros(len(term_of), np.int64), np.full(len(term_of), -1)
    count = 0
    for session in range(len(offsets) - 1):
        first_episode, open_count = count, 0
        last_search, last_size, last_list, had_text = -1, 0, -1, False
        for act in range(offsets[session], offsets[session + 1]):
            kind = kinds[act]
            is_search = kind in (QUERY, FEEDBACK)
            size, repeated = 0, 0
            for token in range(starts[act], ends[act]):
                word = tokens[token]
                term = term_of[word]
                if kind == SUGGESTED:
                    in_list[term] = act
                    continue
                uses[word] = uses[word] + 1 if word_session[word] == session else 1
                word_session[word] = session
                if term_session[term] != session or uses[word] > uses[best_word[term]]:
                    best_word[term], term_session[term] = word, session
                is_open = open_episode[term] >= first_episode
                if kind == TERM_REMOVED:
                    if is_open:
                        episodes[open_episode[term], 5] = act
                        open_episode[term] = -1
                    continue
                if is_search and in_text[term] != act:
                    in_text[term] = act
                    size += 1
                    repeated += in_search[term] == last_search
                    in_search[term] = act
                if not is_open:
                    source = USER if had_text else INITIAL
                    if kind == TERM_ADDED:
                        source = int(sources[act])
                    elif had_text and in_list[term] == last_list:
                        source = SUGGESTION
                    episodes[count, 0], episodes[count, 2], episodes[count, 3] = term, source, int(hidden[act])
                    episodes[count, 4], episodes[count, 5] = act, -1
                    open_episode[term], in_query[open_count] = count, count
                    count += 1
                    open_count += not hidden[act]
            if kind == SUGGESTED:
                last_list = act
            elif is_search:
                has_text, still_open = starts[act] >= 0, 0
                for place in range(open_count):
                    episode = in_query[place]
                    term = episodes[episode, 0]
                    if episodes[episode, 5] >= 0:
                        continue
                    if has_text and in_text[term] != act:
                        episodes[episode, 5], open_episode[term] = act, -1
                        continue
                    in_query[still_open], in_search[term] = episode, act
                    still_open += 1
                open_count = still_open
                if last_search >= 0 and not (kind == QUERY and size == repeated == last_size):
                    rises[act] = 1
                last_search, last_size, had_text = act, size if has_text else open_count, had_text or has_text
        for episode in range(first_episode, count):
            episodes[episode, 1] = best_word[episodes[episode, 0]]
    return rises, episodes[:count]
