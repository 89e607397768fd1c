"""One stream of records, as a single server stores it and as two do that were rebalanced in the middle of it."""

import random

from tests.sessions import START, document_records, random_collection, random_session, text

ERASED = "person-erased"


def lab_events(rng):
    events = []
    for number in range(24):
        labels = {"study": "lab", "session_id": f"s{number}", "user_id": f"p{number // 2}", "task": str(number % 3)}
        labels["condition"] = "xy"[number % 2]
        session = random_session(rng, f"s{number}", 50)
        if number % 4 == 0:
            # Only their arrival orders these, and only their content identifies them.
            session = [record | {"timestamp": START, "event_id": None, "n": n} for n, record in enumerate(session)]
        rating = {"type": "rating", "item": "satisfaction", "value": rng.randint(1, 7), "timestamp": START + 9000}
        events.append([record | labels for record in [*session, rating | {"device": f"kind{number % 3}"}]])
    # The second server has the nameless end of one session, and all of one that names the user only at its end.
    split, late = ([each | {"study": "lab"} for each in random_session(rng, name, 20)] for name in ("split", "late"))
    split[0]["user_id"] = late[-1]["user_id"] = ERASED
    return [*events, split], late


def web_events(rng):
    """Small groups of clients, sessions and query ids, mixed at random, and one long chain of them."""

    def event(minute, **ids):
        fields = rng.choice(
            [
                {"type": "query", "text": text(rng, 3), "results": ["d1", "d2", "d3", "d4"]},
                {"type": "click", "doc_id": f"d{rng.randrange(5)}", "ordinal": rng.randint(1, 3)},
            ]
        )
        application = {"application": rng.choice(["shop", "blog"])} if fields["type"] == "click" else {}
        return {"study": "web", "timestamp": START + minute * 60 + rng.random()} | fields | application | ids

    groups = []
    for group in range(30):
        groups.append([])
        for _ in range(12):
            client, session, query = (f"{kind}{group}-{rng.randrange(3)}" for kind in "csq")
            ids = [{"client_id": client}] * 3 + [{"client_id": f"query:{query}"}, {"session_id": session}]
            ids.append({"client_id": client, "session_id": session})
            groups[-1].append(event(rng.randrange(120), query_id=query, **rng.choice(ids)))
    for link in range(12):
        named = [event(1 + 99 * step, client_id=f"chain{link}", session_id=f"link{link + step}") for step in (0, 1)]
        groups.append([*named, event(2, client_id=f"chain{link}"), event(101, client_id=f"chain{link}")])
    for number in range(4):
        first = event(0, client_id=f"k{number}") | {"timestamp": "2024-01-01T00:00:00Z"}
        groups.append([first, event(1, session_id=f"k{number}@20240101T000000Z")])
    zero = {"type": "click", "doc_id": "d1", "ordinal": 0, "application": "shop"}
    return [*groups, [{"study": "web", "client_id": "only-zero", "timestamp": START} | zero]]


def fill(single, first, second):
    rng = random.Random(8)

    def send(records, *servers):
        for server in (single, *servers):
            assert server.append(records).rejected == 0

    def documents(name):
        return [record | {"collection": name} for record in document_records(random_collection(rng))]

    send(documents("lab")[:4], second)
    send(documents("lab") + documents("web"), first, second)
    send([{"type": "collection", "collection": "web", "language": "none"}], first, second)
    lab, late = lab_events(rng)
    cuts = [(records, rng.randint(1, len(records))) for records in lab + web_events(rng)]
    send([record for records, cut in cuts for record in records[:cut]], first)
    # The new owner reads again what the last had stored without telling the group.
    send([record for records, cut in cuts for record in records[max(cut - 3, 1) :]] + late, second)
    # Neither of these has reached the other server when it exports.
    send(documents("lab")[:5], first)
    send(documents("web")[:5], second)
    for server in (single, first):
        assert server.forget(user=ERASED).erased
