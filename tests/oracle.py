"""A plain, event-by-event reading of the docs on replay and ranking. It shares only text analysis with the engine."""

import math
from collections import Counter
from dataclasses import dataclass, field

from ostensive.engine.text.analysis import analyzer

INTERACTIONS = {"query", "feedback", "page", "click", "view", "judgement", "judgement_withdrawn", "term_added",
                "term_removed", "rating"}  # fmt: skip


def analysed(text, language="english"):
    """(word, term) for each word."""
    words = analyzer(language).words(text)
    return list(zip(words, analyzer(language).terms(words), strict=True))


def prefix(records, events):
    """The first so many events, with the snippets that come before the next."""
    kept = []
    for record in records:
        if record["type"] != "document":
            events -= 1
            if events < 0:
                break
        kept.append(record)
    return kept


def plain(text):
    return " ".join(text.casefold().split())


def is_edit(earlier, later):
    earlier, later = plain(earlier), plain(later)
    if earlier.startswith(later) or later.startswith(earlier):
        return True
    return any(later.startswith(earlier[:-cut]) and 2 * (len(earlier) - cut) > len(earlier) for cut in (1, 2))


def searches_of(records):
    """{index of a search that counts: its results}. Timestamps are numbers of seconds."""
    searches = [i for i, record in enumerate(records) if record["type"] in ("query", "feedback")]
    used = set()
    for i, record in enumerate(records):
        if record["type"] in ("page", "click", "view", "judgement"):
            before = [j for j in searches if j < i]
            named = [j for j in before if record.get("query_id") and records[j].get("query_id") == record["query_id"]]
            used.update((named or before)[-1:])

    def counts_or_folds(i):
        return not records[i].get("provisional") or i in used or folds(i)

    def folds(i):
        record = records[i]
        if record["type"] != "query" or (record.get("provisional") and i in used):
            return False
        j = next((j for j in range(i + 1, len(records)) if records[j]["type"] in INTERACTIONS), None)
        return (
            j is not None
            and records[j]["type"] == "query"
            and records[j]["timestamp"] - record["timestamp"] <= 2
            and is_edit(record["text"], records[j]["text"])
            and counts_or_folds(j)
        )

    found, group = {}, []
    for i in searches:
        group.append(records[i])
        if counts_or_folds(i) and not folds(i):
            text = records[i].get("text")
            same = [r for r in group if r is records[i] or (text and plain(r["text"]) == plain(text))]
            lists = [r["results"] for r in same if "results" in r]
            found[i] = next((results for results in reversed(lists) if results), [] if lists else None)
            group = []
    return found


@dataclass
class State:
    iteration: int = 1
    searches: int = 0
    episodes: list = field(default_factory=list)
    judgements: dict = field(default_factory=dict)
    opened: dict = field(default_factory=dict)
    read: dict = field(default_factory=dict)
    snippets: dict = field(default_factory=dict)
    top: tuple = ((), 1)
    spelling: dict = field(default_factory=dict)
    ratings: dict = field(default_factory=dict)

    def current(self):
        return {episode["stem"]: episode for episode in self.episodes if not episode["removed"]}

    def at_risk(self, episode):
        return not episode["hidden"] and (episode["removed"] or self.searches > episode["first_search"])


def replay(records, language="english"):
    state, searches = State(), searches_of(records)
    uses, suggested, previous, had_text = Counter(), set(), None, False

    def terms_in(text):
        for word, term in analysed(text, language):
            uses[word] += 1
            if term not in state.spelling or uses[word] > uses[state.spelling[term]]:
                state.spelling[term] = word
        return list(dict.fromkeys(term for _, term in analysed(text, language)))

    def add(term, source, hidden, first_search):
        if term not in state.current():
            state.episodes.append(
                {"stem": term, "source": source, "hidden": hidden, "removed": False, "first_search": first_search}
            )

    for i, record in enumerate(records):
        kind, doc = record["type"], record.get("doc_id")
        if i in searches:
            state.searches += 1
            if "text" in record:
                terms = terms_in(record["text"])
                for term, episode in state.current().items():
                    episode["removed"] = term not in terms and not episode["hidden"]
                for term in terms:
                    source = "initial" if not had_text else "suggestion" if term in suggested else "user"
                    add(term, source, False, state.searches)
                had_text = True
            else:
                terms = [term for term, episode in state.current().items() if not episode["hidden"]]
            if previous is not None and not (kind == "query" and set(terms) == previous):
                state.iteration += 1
            previous = set(terms)
            if searches[i] is not None:
                state.top = (searches[i], state.iteration)
        elif kind == "terms_suggested":
            suggested = {term for text in record["terms"] for _, term in analysed(text, language)}
        elif kind == "term_added":
            for term in terms_in(record["term"]):
                add(term, record.get("source", "user"), record.get("hidden", False), state.searches + 1)
        elif kind == "term_removed":
            for term in terms_in(record["term"]):
                state.current().get(term, {})["removed"] = True
        elif kind == "judgement":
            lowest, highest = record.get("min_grade", 0), record.get("max_grade", 10)
            state.judgements.pop(doc, None)
            state.judgements[doc] = ((record["grade"] - lowest) / (highest - lowest), state.iteration)
        elif kind == "judgement_withdrawn":
            state.judgements.pop(doc, None)
        elif kind in ("click", "view"):
            state.opened[doc] = state.iteration
            if record.get("dwell_ms"):
                state.read[doc] = (state.read.get(doc, (0,))[0] + record["dwell_ms"], state.iteration)
        elif kind == "document":
            state.snippets[doc] = record["text"]
        elif kind == "rating":
            state.ratings[record["item"], record.get("query_id")] = record["value"]
    return state


def evidence(state, kind):
    """{doc_id: (degree, iteration)}"""
    judged = {doc: standing for doc, standing in state.judgements.items() if standing[0] > 0}
    clicked = {doc: (1, iteration) for doc, iteration in state.opened.items()}
    return {
        "judgements": judged,
        "clicks": clicked,
        "auto": judged or {doc: value for doc, value in clicked.items() if doc not in state.judgements},
        "dwell": {doc: (min(1, ms / 30_000), iteration) for doc, (ms, iteration) in state.read.items()},
        "pseudo": dict.fromkeys(state.top[0][:10], (1, state.top[1])),
    }[kind]


class Collection:
    def __init__(self, texts, language="english"):
        self.texts, self.language = texts, language
        pairs = [analysed(text, language) for text in texts.values()]
        self.containing = Counter(term for document in pairs for term in {term for _, term in document})
        uses = Counter(pair for document in pairs for pair in document)
        self.spelling = {}
        for word, term in sorted(uses, key=lambda pair: (-uses[pair], pair[0])):
            self.spelling.setdefault(term, word)


def ranking(state, collection, ranker, kind="auto", new=False):
    """[(term, score)], best first. A term found only in snippets should have one spelling there."""
    texts = collection.texts | state.snippets
    relevant = {doc: value for doc, value in evidence(state, kind).items() if doc in texts}
    terms = {doc: {term: word for word, term in analysed(texts[doc], collection.language)} for doc in relevant}
    words = {term: word for found in terms.values() for term, word in found.items()} | collection.spelling

    def log_odds(term, weight):
        total = sum(map(weight, relevant))
        r = sum(weight(doc) for doc in relevant if term in terms[doc])
        n, size = collection.containing[term], len(collection.texts)
        return math.log((r + 0.5) * (max(size - n - total + r, 0) + 0.5) / (max(n - r, 0) + 0.5) / (total - r + 0.5))

    def score(term):
        partial = log_odds(term, lambda doc: relevant[doc][0])
        ostensive = sum(j for doc, (_, j) in relevant.items() if term in terms[doc]) / sum(
            j for _, j in relevant.values()
        )
        f4 = log_odds(term, lambda doc: 1)
        return {"f4": f4, "partial": partial, "ostensive": ostensive, "f4po": partial * ostensive}[ranker]

    candidates = {term for found in terms.values() for term in found} - (set(state.current()) if new else set())
    scored = [(words[term], score(term)) for term in candidates if len(words[term]) > 1 and not words[term].isdigit()]
    return sorted(scored, key=lambda pair: (-round(pair[1], 9), pair[0]))
