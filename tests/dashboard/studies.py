"""Small made-up studies."""

AWKWARD = [
    '<img src="/fetched-html.png" onerror="document.title=1"><b>bold</b>',
    "![x](/fetched-markdown.png) **strong** :smile: -- :red[x]",
    "it's \"quoted\", a\\b & {{ 7*7 }} ['x'].y",
    r"$\frac{a}{b}$ \input{secret} 50% #1_a",
    "=cmd|' /C calc'!A0",
]
"""Text that HTML, Markdown, Vega, LaTeX or a spreadsheet would each act on."""


def session(study, name, query, *, user, condition, rating, day=1, item="satisfaction", doc="d1", task="trip"):
    events = [
        {"type": "query", "text": query, "results": [doc, "d2"]},
        {"type": "click", "doc_id": doc, "rank": 1},
        {"type": "judgement", "doc_id": doc, "grade": 8},
        {"type": "terms_suggested", "terms": ["harbour", query], "ranker": condition},
        {"type": "term_added", "term": "harbour", "source": "suggestion"},
        {"type": "query", "text": f"{query} harbour", "results": ["d2", doc]},
        {"type": "judgement", "doc_id": "d2", "grade": 10},
        {"type": "query", "text": "timetable", "results": []},
        {"type": "rating", "item": item, "value": rating},
    ]
    shared = {"study": study, "session_id": name, "user_id": user, "condition": condition, "task": task}
    return [event | shared | {"timestamp": f"2026-03-{day:02}T10:{n:02}:00Z"} for n, event in enumerate(events)]


def documents(study, titles):
    texts = ["ferry harbour cabin deck", "timetable island ferry winter", "bread oven flour"]
    return [
        {"type": "document", "study": study, "doc_id": doc_id, "title": title, "text": texts[n % 3]}
        for n, (doc_id, title) in enumerate(titles.items())
    ]


def ferries():
    """Fifteen people try both conditions, and rate `new` higher."""
    records = documents("ferries", {"d1": "Night boats", "d2": "Island hopping", "d3": "Baking"})
    for n in range(15):
        for condition, rating in (("old", 1 + n % 3), ("new", 4 + n % 2)):
            query = "cheap ferry" if n else "baltic ferry"
            who = {"user": f"u{n}", "condition": condition, "rating": rating, "day": 1 + n % 3}
            records += session("ferries", f"{condition}-{n}", query, **who)
    return records


def awkward(study):
    """Every id, query, title and label is awkward text."""
    records = documents(study, {text: text for text in AWKWARD} | {"d2": "Plain"})
    for n, text in enumerate(AWKWARD):
        for person, user in enumerate(AWKWARD[:3]):
            labels = {"user": user, "condition": text, "task": text, "doc": text, "item": AWKWARD[0]}
            records += session(study, text + "!" * person, text, rating=1 + (n + person) % 5, day=1 + n, **labels)
    return records
