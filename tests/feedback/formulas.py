"""Each ranker as docs/ranking.md states it, one term at a time and with nothing shared with the engine but analysis."""

import math
from collections import Counter

from tests import oracle


def bag(text):
    return Counter(term for _, term in oracle.analysed(text))


class Plain:
    def __init__(self, state, texts, kind="auto"):
        self.collection = oracle.Collection(texts)
        self.n, self.N = self.collection.containing, len(texts)
        self.cf = sum(map(bag, texts.values()), Counter())
        self.texts = texts | state.snippets
        self.evidence = {doc: value for doc, value in oracle.evidence(state, kind).items() if doc in self.texts}
        self.bags = {doc: bag(self.texts[doc]) for doc in self.evidence}
        self.rejected = [
            bag(self.texts[d]) for d, (degree, _) in state.judgements.items() if not degree and d in self.texts
        ]
        self.query = set(state.current())
        self.words = {term: word for doc in self.evidence for word, term in oracle.analysed(self.texts[doc])}
        self.words |= {term: word for term, word in self.collection.spelling.items() if term in self.words}

    def scores(self, ranker, **parameters):
        """{word: score} for the terms that can be offered."""
        scores = {word: getattr(self, ranker)(term, **parameters) for term, word in self.words.items()}
        return {word: score for word, score in scores.items() if score is not None and offerable(word)}

    def cells(self, term, by_degree=False):
        weights = {doc: degree if by_degree else 1 for doc, (degree, _) in self.evidence.items()}
        r, total = sum(weight for doc, weight in weights.items() if term in self.bags[doc]), sum(weights.values())
        return r, total - r, max(self.n[term] - r, 0), max(self.N - self.n[term] - total + r, 0)

    def tf(self, term):
        return sum(each[term] for each in self.bags.values())

    def idf(self, term):
        return math.log((self.N + 1) / (self.n[term] + 0.5))

    def f4(self, term, smoothing=0.5, by_degree=False):
        a, b, c, d = (cell + smoothing for cell in self.cells(term, by_degree))
        return math.log((a / b) / (c / d))

    def partial(self, term, smoothing=0.5):
        return self.f4(term, smoothing, by_degree=True)

    def ostensive(self, term, profile="linear", base=2):
        last = max(j for _, j in self.evidence.values())
        weights = {
            doc: {"linear": j, "exponential": base**j, "flat": 1, "latest": j == last}[profile]
            for doc, (_, j) in self.evidence.items()
        }
        return sum(weight for doc, weight in weights.items() if term in self.bags[doc]) / sum(weights.values())

    def f4po(self, term, smoothing=0.5, **profile):
        return self.partial(term, smoothing) * self.ostensive(term, **profile)

    def wpq(self, term):
        a, b, c, d = self.cells(term)
        return self.f4(term) * (a / (a + b) - (c / (c + d) if c else 0))

    def porter(self, term):
        return self.cells(term)[0] / len(self.bags) - (self.n[term] / self.N if self.N else 0)

    def emim(self, term):
        cells = self.cells(term)
        a, b, c, d = (cell / sum(cells) for cell in cells)
        table = [(1, a, a + b, a + c), (-1, b, a + b, b + d), (-1, c, c + d, a + c), (1, d, c + d, b + d)]
        return sum(sign * p * math.log(p / row / column) for sign, p, row, column in table if p)

    def offer(self, term):
        return self.cells(term)[0] * self.f4(term)

    def bo1(self, term):
        mean = max(self.cf[term], self.tf(term)) / (self.N or 1)
        return self.tf(term) * math.log2((1 + mean) / mean) + math.log2(1 + mean)

    def kl(self, term):
        length = sum(each.total() for each in self.bags.values())
        p, q = self.tf(term) / length, max(self.cf[term], self.tf(term)) / max(self.cf.total(), length)
        return p * math.log2(p / q)

    def rm3(self, term, original=0.5, mu=1000):
        def likelihood(words):
            background = {q: max(self.cf[q], 1) / (self.cf.total() or 1) for q in self.query}
            return math.prod((words[q] + mu * background[q]) / (words.total() + mu) for q in self.query)

        bags = self.bags.values()
        model = sum(likelihood(each) * each[term] / each.total() for each in bags if each) / sum(map(likelihood, bags))
        return (1 - original) * model + (original / len(self.query) if term in self.query else 0)

    def rocchio(self, term, alpha=1, beta=0.75, gamma=0.15):
        def mean(bags):
            norms = [math.hypot(*(count * self.idf(other) for other, count in each.items())) for each in bags]
            return sum(
                each[term] * self.idf(term) / norm / len(bags) for each, norm in zip(bags, norms, strict=True) if norm
            )

        weight = alpha * mean([Counter(self.query)]) + beta * mean(self.bags.values()) - gamma * mean(self.rejected)
        return weight if weight > 1e-12 else None


def offerable(word):
    return len(word) > 1 and not word.isdigit()


def in_order(scores):
    return sorted(scores, key=lambda word: (-round(scores[word], 9), word))


def reformulations(records):
    """(index at which it began, time at which it ended, terms used before, new terms), where no query is type-ahead."""
    groups, ever, searches = {}, set(), 0
    for index, record in enumerate(records):
        searches += record["type"] == "query"
        if record["type"] in ("query", "term_added"):
            new = [term for term in bag(record.get("text") or record["term"]) if term not in ever]
            ever.update(new)
            if new and record.get("source") != "system":
                groups.setdefault(searches + (record["type"] == "term_added"), []).append((index, new))
    found, used = [], set()
    for group in groups.values():
        new = {term for _, terms in group for term in terms}
        found.append((group[0][0], records[group[-1][0]]["timestamp"], used, new))
        used = used | new
    return [each for each in found if each[2]], used


def blend(records, texts, others):
    """{term: score}, for a study whose words are their own terms."""
    state = oracle.replay(records)
    plain, tried = Plain(state, texts), {episode["stem"] for episode in state.episodes}
    sources = [(doc, 2 * degree, j) for doc, (degree, j) in oracle.evidence(state, "auto").items()]
    if oracle.evidence(state, "judgements"):
        sources += [(doc, 2 * 0.5, j) for doc, j in state.opened.items() if doc not in state.judgements]
    seen = {}
    for index, record in enumerate(records):
        if "results" in record:
            seen |= dict.fromkeys(record["results"], oracle.replay(records[: index + 1]).iteration)
    sources += [(doc, 1, j) for doc, j in seen.items() if state.judgements.get(doc, (1,))[0]]
    scores = Counter()
    for doc, weight, j in sources:
        for term, tf in bag(plain.texts.get(doc, "")).items():
            scores[term] += weight * 0.8 ** (state.iteration - j) * plain.idf(term) * tf / (tf + 1)
    best = max((score for term, score in scores.items() if term not in tried), default=None)
    if best is None:
        return None

    def norm(terms):
        return sum(plain.idf(term) ** 2 for term in terms)

    mine, similar, people, total = reformulations(records)[1], Counter(), {}, 0
    for other in others:
        if other[0]["timestamp"] >= records[0]["timestamp"]:
            continue
        closest = 0
        for _, moment, used, new in reformulations(other)[0]:
            if moment <= records[-1]["timestamp"] and used & mine:
                similarity = norm(used & mine) / math.sqrt(norm(used) * norm(mine))
                closest = max(closest, similarity)
                for term in new:
                    similar[term] += similarity
                    people.setdefault(term, set()).add(other[0].get("user_id"))
        total += closest
    allowed = {term for term in similar if plain.n[term] or len(people[term]) >= 3}
    return {
        term: scores[term] / best + (5 * similar[term] / (total + 1) if term in allowed else 0)
        for term in (scores.keys() | allowed) - (tried - plain.query)
    }
