"""Logs for the tests of feedback."""

import random

from tests.sessions import START, document_records, random_collection, random_session, send_in_disorder


def load_random(workspace, seed, sessions, length, documents=12):
    rng = random.Random(seed)
    texts = random_collection(rng, documents)
    logs = {f"s{number:03}": random_session(rng, f"s{number:03}", rng.randint(1, length)) for number in range(sessions)}
    for records in logs.values():
        if user := rng.choice([None, "ann", "bo", "cy", "di"]):
            records[0]["user_id"] = user
    send_in_disorder(rng, workspace, document_records(texts) + [record for log in logs.values() for record in log])
    return texts, logs


def session(name, minute, *steps, **shared):
    """A step is a query's text, a query's text with its results, or any other event. They come 10 seconds apart."""
    records = []
    for number, step in enumerate(steps):
        if isinstance(step, str):
            step = {"type": "query", "text": step}
        elif isinstance(step, tuple):
            step = {"type": "query", "text": step[0], "results": list(step[1:])}
        records.append({"session_id": name, "timestamp": START + 60 * minute + 10 * number} | shared | step)
    return records


def click(doc_id):
    return {"type": "click", "doc_id": doc_id}


def judge(doc_id, grade=10):
    return {"type": "judgement", "doc_id": doc_id, "grade": grade}


def snippet(doc_id, text):
    return {"type": "document", "doc_id": doc_id, "text": text}


TOPICAL = [consonant + vowel + "k" for consonant in "bdfgkmnprt" for vowel in "aou"]


def random_study(rng, sessions):
    """A collection, and overlapping sessions that reformulate. The last three words are in no document."""

    def words(most, among=TOPICAL):
        return " ".join(rng.choices(among, k=rng.randint(1, most)))

    def step():
        doc, results = f"d{rng.randrange(16)}", [f"d{number}" for number in rng.sample(range(16), 3)]
        query = words(3, TOPICAL[-10:])
        added = {"type": "term_added", "term": words(1), "source": rng.choice(["user", "system"])}
        page = {"type": "page", "first_rank": 4, "results": results}
        seen = snippet(doc, words(6, TOPICAL[:-3]))
        return rng.choice(
            [
                query,
                (query, *results),
                (query, *results),
                page,
                click(doc),
                judge(doc, rng.choice([0, 4, 10])),
                seen,
                added,
            ]
        )

    texts = {f"d{number}": words(12, TOPICAL[:-3]) for number in range(15)}
    logs = {
        f"s{number:02}": session(
            f"s{number:02}", rng.uniform(0, 12), words(2, TOPICAL[-10:]), *(step() for _ in range(rng.randint(2, 14))),
            **rng.choice([{}, *({"user_id": user} for user in "abcd")]),
        )
        for number in range(sessions)
    }  # fmt: skip
    return texts, logs
