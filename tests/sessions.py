"""Seeded random collections and sessions, with every kind of event. Timestamps are distinct numbers of seconds."""

WORDS = [
    "ferry", "ferries", "Ferry", "safety", "deck", "decks", "cargo", "hull", "rescue", "rescued", "baltic", "storm",
    "storms", "harbour", "the", "of", "1994", "x", "café", "cafe", "crew", "port", "bow", "door", "radar",
]  # fmt: skip
SNIPPET_WORDS = [*WORDS, "lifeboat", "anchor"]
START = 1_700_000_000


def text(rng, most, words=WORDS):
    return " ".join(rng.choices(words, k=rng.randint(1, most)))


def random_collection(rng, size=12):
    return {f"d{number}": text(rng, 9) for number in range(size)}


def document_records(collection):
    return [{"type": "document", "doc_id": doc_id, "text": body} for doc_id, body in collection.items()]


def random_session(rng, session_id, length):
    records, now, typed = [], START + rng.randrange(1000), text(rng, 3)
    for number in range(length):
        now += rng.choice([0.25, 1, 2, 2.5, 40])
        record = _random_event(rng)
        if record["type"] == "query":
            edits = [typed, typed + "s", typed[:-1] or "a", f"{typed} {text(rng, 1)}", typed[:-1] + "z", text(rng, 4)]
            typed = record["text"] = rng.choice(edits)
        records.append(record | {"session_id": session_id, "timestamp": now, "event_id": f"e{number}"})
    return records


def _random_event(rng):
    def sometimes(chance, **fields):
        return fields if rng.random() < chance else {}

    doc = {"doc_id": f"d{rng.randrange(14)}"}
    query = sometimes(0.4, query_id=f"q{rng.randrange(3)}")
    results = sometimes(0.6, results=[f"d{number}" for number in rng.sample(range(14), rng.choice([0, 3, 12]))])
    scale = rng.choice([{"grade": rng.randint(0, 10)}, {"grade": rng.randint(1, 4), "min_grade": 1, "max_grade": 4}])
    source = sometimes(0.7, source=rng.choice(["user", "suggestion", "system"]))
    weighted = [
        (9, {"type": "query"} | query | results | sometimes(0.25, provisional=True)),
        (2, {"type": "feedback"} | query | results | sometimes(0.4, text=text(rng, 4))),
        (1, {"type": "page", "results": ["d1"], "first_rank": 11} | query),
        (2, {"type": "click"} | doc | query),
        (2, {"type": "view"} | doc | query | sometimes(0.8, dwell_ms=rng.choice([0, 4000, 20_000, 45_000]))),
        (4, {"type": "judgement"} | doc | scale | query),
        (1, {"type": "judgement_withdrawn"} | doc),
        (2, {"type": "terms_suggested", "terms": rng.sample(WORDS, 6)}),
        (2, {"type": "term_added", "term": text(rng, 2)} | source | sometimes(0.3, hidden=True)),
        (2, {"type": "term_removed", "term": text(rng, 2)}),
        (1, {"type": "rating", "item": "satisfaction", "value": rng.randint(1, 5)} | query),
        (1, {"type": "custom", "name": "impression"}),
        (2, {"type": "document", "text": text(rng, 5, SNIPPET_WORDS)} | doc),
    ]
    return rng.choices([event for _, event in weighted], [weight for weight, _ in weighted])[0]


def send_in_disorder(rng, workspace, records):
    """Shuffled, partly repeated, and cut into batches of any size."""
    sent = records + rng.choices(records, k=len(records) // 3)
    rng.shuffle(sent)
    accepted = 0
    while sent:
        size = rng.randint(1, len(records))
        summary = workspace.append(sent[:size])
        assert summary.rejected == 0, summary.rejections
        accepted, sent = accepted + summary.accepted, sent[size:]
    assert accepted == len(records)
