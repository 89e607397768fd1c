"""A plain, one-session-at-a-time reading of docs/measures.md, and seeded studies to try it on."""

import random
from statistics import fmean

from tests import oracle
from tests.sessions import random_session


def random_study(seed, sessions=60, length=45):
    rng, logs = random.Random(seed), {}
    for number in range(sessions):
        labels = {"condition": rng.choice("abc"), "task": f"t{rng.choice([1, 2, 10])}"}
        labels |= {"user_id": f"u{rng.randrange(9)}"} if rng.random() < 0.9 else {}
        labels |= {"attributes": {"device": {"kind": rng.choice(["phone", "desk"])}, "age": rng.choice([9, 30])}}
        logs[f"s{number}"] = [each | labels for each in random_session(rng, f"s{number}", rng.randint(2, length))]
    return rng, logs


def everything(logs):
    return [record for records in logs.values() for record in records]


def iterations_of(records):
    """The iteration at each record, and the visible terms at each search."""
    searches, iterations, terms = list(oracle.searches_of(records)), [], []
    for index in range(len(records)):
        # What follows a record can fold it away, so the searches that count are those of the whole session.
        state = oracle.replay(_only(records[: index + 1], searches))
        iterations.append(state.iteration)
        if index in searches:
            terms.append({stem for stem, episode in state.current().items() if not episode["hidden"]})
    return iterations, terms


def _only(records, searches):
    return [
        record | {"provisional": False, "timestamp": 100 * index}
        for index, record in enumerate(records)
        if index in searches or record["type"] not in ("query", "feedback")
    ]


def searches_in(records):
    """Each search's text, results, ranks shown, documents opened (with their rank) and kind of reformulation."""
    counted, found = oracle.searches_of(records), {}
    terms = iterations_of(records)[1]
    for number, (index, results) in enumerate(counted.items()):
        text, shown = records[index].get("text"), [(rank, doc) for rank, doc in enumerate(results or [], 1)]
        found[index] = {"query": text and oracle.plain(text), "results": results, "shown": shown, "opened": set()}
        found[index]["kind"] = _kind(terms[number - 1], terms[number]) if number else None
    for index, record in enumerate(records):
        search = found.get(_owner(records, index, list(counted)))
        if search and record["type"] == "page":
            search["shown"] += list(enumerate(record["results"], record["first_rank"]))
        elif search and record["type"] in ("click", "view"):
            search["opened"].add(record["doc_id"])
    for index, search in found.items():
        is_cut_off = index == len(records) - 1 and search["results"] is None and not search["opened"]
        search["answered"] = not is_cut_off or all(each is None for each in counted.values())
    return list(found.values())


def _owner(records, index, counted):
    name = records[index].get("query_id")
    named = [
        (place, next(later for later in counted if later >= place))
        for place, record in enumerate(records)
        if name and record.get("query_id") == name and record["type"] in ("query", "feedback") and counted
        if place <= counted[-1]
    ]
    earlier = [search for place, search in named if place <= index]
    latest = [search for search in counted if search <= index]
    return (earlier[-1:] or [search for _, search in named[:1]] or latest[-1:] or [None])[0]


def _kind(before, after):
    if before == after:
        return "repeated"
    if after and not before & after:
        return "new"
    return "added" if before < after else "removed" if after < before else "swapped"


def measures(records):
    state, counted, iterations = oracle.replay(records), oracle.searches_of(records), iterations_of(records)[0]
    searches = searches_in(records)

    def of(*kinds):
        return [(index, record) for index, record in enumerate(records) if record["type"] in kinds]

    def mean(values):
        return fmean(values) if values else None

    def per(above, below):
        return above / below if below else None

    lists = [(index, results) for index, results in counted.items() if results is not None]
    lists += [(index, record["results"]) for index, record in of("page")]
    retrieved = {doc for _, results in lists for doc in results}
    later_retrieved = {doc for index, results in lists for doc in results if iterations[index] > 1}
    relevant = {doc: standing for doc, standing in state.judgements.items() if standing[0] > 0}
    later_relevant = {doc for doc, (_, iteration) in relevant.items() if iteration > 1}
    later_viewed = {doc for doc, iteration in state.opened.items() if iteration > 1}
    grades = {record["doc_id"]: record["grade"] for _, record in of("judgement")}
    begun = [records[index]["type"] for index in counted if index and iterations[index] > iterations[index - 1]]
    first = min(counted, default=len(records))
    clicks = [record["timestamp"] for index, record in of("click", "view") if index > first]
    times = [record["timestamp"] for record in records if record["type"] != "document"]
    logged = [search["results"] for search in searches if search["results"] is not None]
    found = {
        "duration": times[-1] - times[0] if times else None,
        "new_searches": begun.count("query"),
        "feedback_iterations": begun.count("feedback"),
        "retrieved": len(retrieved) if lists else None,
        "later_retrieved": len(later_retrieved) if lists else None,
        "viewed": len(state.opened),
        "relevant": len(relevant),
        "relevant_per_retrieved": per(len(relevant), len(retrieved)),
        "relevant_per_viewed": per(len(relevant.keys() & state.opened.keys()), len(state.opened)),
        "later_relevant_per_retrieved": per(len(later_relevant), len(later_retrieved)),
        "later_relevant_per_viewed": per(len(later_relevant & later_viewed), len(later_viewed)),
        "mean_degree": mean([degree for degree, _ in relevant.values()]),
        "mean_grade": mean([grades[doc] for doc in relevant]),
        "time_to_first_click": clicks[0] - records[first]["timestamp"] if clicks else None,
        "reading_time": mean([ms / 1000 for ms, _ in state.read.values()]),
        "click_through_rate": per(
            sum(bool(search["opened"]) for search in searches), sum(search["answered"] for search in searches)
        ),
        "empty_searches": logged.count([]) if logged else None,
        "abandoned": int(not of("click", "view", "judgement")) if searches else None,
        "suggestions_shown": sum(len(record["terms"]) for _, record in of("terms_suggested")),
        "satisfaction": state.ratings.get(("satisfaction", None)),
        "query.satisfaction": mean([value for (_, query), value in state.ratings.items() if query]),
        "custom.impression": len(of("custom")),
    }
    for source in ("initial", "user", "suggestion", "system"):
        episodes = [episode for episode in state.episodes if episode["source"] == source]
        at_risk = [episode for episode in episodes if state.at_risk(episode)]
        found[f"{source}_terms_added"] = len(episodes)
        found[f"{source}_terms_removed"] = sum(episode["removed"] for episode in episodes)
        found[f"{source}_retention_rate"] = mean([not episode["removed"] for episode in at_risk])
    return found


def session(name, *steps, start=1_700_000_000, **labels):
    """Events a minute apart. A bare text is a query."""
    steps = [{"type": "query", "text": step} if isinstance(step, str) else step for step in steps]
    return [{"session_id": name, "timestamp": start + 60 * at, **labels, **step} for at, step in enumerate(steps)]


def rated(value, item="satisfaction"):
    return {"type": "rating", "item": item, "value": value}


def clicked(doc_id, **more):
    return {"type": "click", "doc_id": doc_id, **more}


def judged(doc_id, grade, **more):
    return {"type": "judgement", "doc_id": doc_id, "grade": grade, **more}


def searched(text, results, **more):
    return {"type": "query", "text": text, "results": results.split(), **more}
