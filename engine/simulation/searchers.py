"""How simulated searchers behave. Nothing here looks at a session's condition."""

from random import Random
from typing import NamedTuple

from ..text.queries import parse_query, spelling_of
from .session import Script, Session

SUGGESTIONS = 20
GOOD_TERM = 0.4
"""The quality at which a term is as useful as a person could wish."""


def ideal(session: Session) -> Script:
    """Judges every result as the qrels do. Before each further search, the system chooses its terms afresh."""
    advice = None
    for number in range(session.design.rounds):
        if number:
            for term in list(session.added):
                session.remove(0, term)
            advice = yield
            for term in session.expansion(advice):
                session.add(0, term, "system")
        for row in session.search(5, advice):
            degree = session.task.degrees.get(row, 0)
            session.judge(5, row, max(round(10 * degree), 1) if degree else 0)
    session.log("session_ended", 5)


class Traits(NamedTuple):
    """What stays the same about a person from one task to the next."""

    patience: float
    """The chance of going on to the next result."""
    pace: float
    leniency: float
    """Added to every rating."""
    delegating: float
    """The chance of letting the system add terms rather than picking them."""

    @classmethod
    def drawn(cls, chance: Random) -> "Traits":
        return cls(
            chance.uniform(0.82, 0.97), chance.lognormvariate(0, 0.3), chance.gauss(0, 0.4), chance.uniform(0.1, 0.5)
        )


class Person:
    """Misses documents, misjudges them, and has only a rough sense of which terms are good."""

    def __init__(self, session: Session, traits: Traits, chance: Random) -> None:
        self._session, self._traits, self._chance = session, traits, chance
        self._offered: list[float] = []
        """The worth of every term that was suggested."""

    def script(self) -> Script:
        session = self._session
        first_terms = set(session.typed)
        self._read(session.search(self._takes(12)))
        for _ in range(session.design.rounds - 1):
            if self._chance.random() < self._progress() ** 3:
                break
            for term in [*session.typed, *session.added]:
                doubt = (0.1 if term in first_terms else 0.6) * (1 - self._worth(term))
                if len(session.typed) + len(session.added) > 1 and self._chance.random() < doubt:
                    session.remove(self._takes(3), term)
            advice = yield
            terms = advice.scored.counts.term[advice.scored.best(SUGGESTIONS, new=True).candidates].tolist()
            if terms:
                words = [spelling_of(session.task.collection, term) for term in terms]
                session.log(
                    "terms_suggested", self._takes(3), terms=words, ranker=session.condition, basis=advice.basis
                )
                self._offered += map(self._worth, terms)
                self._expand(terms, session.expansion(advice))
            if not terms or self._chance.random() < 0.4:
                self._type_a_term()
            self._read(session.search(self._takes(4), advice))
        self._rate("satisfaction", self._progress())
        if self._offered:
            self._rate("term_usefulness", sum(self._offered) / len(self._offered))
        session.log("session_ended", self._takes(3))

    def _takes(self, seconds: float) -> float:
        return seconds * self._traits.pace * self._chance.lognormvariate(0, 0.35)

    def _worth(self, term: int) -> float:
        return min(self._session.task.quality(term) / GOOD_TERM, 1.0)

    def _progress(self) -> float:
        """The relevance read so far, as a share of the most that one page could hold."""
        degrees, session = self._session.task.degrees, self._session
        best_page = sum(sorted(degrees.values(), reverse=True)[: session.design.page])
        return min(sum(degrees.get(row, 0) for row in session.grades) / best_page, 1.0)

    def _read(self, page: list[int]) -> None:
        session, chance = self._session, self._chance
        for rank, row in enumerate(page, 1):
            degree = session.task.degrees.get(row, 0)
            if chance.random() < 0.2 + 0.7 * degree:
                session.log("click", self._takes(4), rank=rank, **session.about(row))
                seconds = self._takes(8 + 30 * degree)
                session.log("view", seconds, dwell_ms=round(1000 * seconds), **session.about(row))
                grade = chance.gauss(10 * degree if degree else -1, 1.5)
                session.judge(self._takes(2), row, min(max(round(grade), 0), 10))
            if chance.random() > self._traits.patience:
                break

    def _expand(self, suggested: list[int], automatic: list[int]) -> None:
        if self._chance.random() < self._traits.delegating:
            for term in automatic:
                self._session.add(0, term, "system")
            return
        for place, term in enumerate(suggested):
            if self._chance.random() < (0.04 + 0.5 * self._worth(term)) * 0.92**place:
                self._session.add(self._takes(3), term, "suggestion")

    def _type_a_term(self) -> None:
        session, task = self._session, self._session.task
        known = [term for term in parse_query(task.collection, task.description) if spelling_of(task.collection, term)]
        if unused := [term for term in known if term not in session.typed and term not in session.added]:
            [term] = self._chance.choices(unused, [0.05 + self._worth(term) for term in unused])
            session.add(self._takes(6), term, "user")

    def _rate(self, item: str, share: float) -> None:
        value = 1 + 4 * share + self._traits.leniency + self._chance.gauss(0, 0.4)
        self._session.log("rating", self._takes(5), item=item, value=min(max(round(value), 1), 5))
