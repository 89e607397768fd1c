"""The paper's three experiments, from the demo's study files to the report."""

import base64
import csv
import io
import json
import random
from statistics import mean

import pytest
from lxml import html
from ostensive.app.demo.loading import DATA, STUDY_FILES

from tests.studies.browsing import Searcher, click, visit

FIRST_QUERIES = {
    topic["topic_id"]: topic["title"] for topic in map(json.loads, (DATA / "topics.jsonl").read_text().splitlines())
}
PRACTICE = '[practice]\nscenario = "Look up puppy training."\n'


def do_task(experiment, searcher):
    page, chance, counts = searcher.page, searcher.chance, searcher.tally.counts
    scenario = page.text_content("#scenario")
    query = FIRST_QUERIES[next(word for word in ("bread", "tomato", "puppy") if word in scenario)]
    searcher.search(query)
    searcher.read(chance.randint(1, 10), *[chance.choice([0, 3, 9]) for _ in range(chance.randint(0, 2))])
    if experiment == 3:
        click(page, "#suggest")
        searcher.tally.lists.append(searcher.texts("#suggested button"))
        for place in chance.sample(range(20), picked := chance.randint(1, 3)):
            click(page, f"#suggested button >> nth={place}")
        counts["suggestion_terms_added"] += picked
    if experiment == 2:
        searcher.search(query, "#improve")
        counts.update(feedback_iterations=1, system_terms_added=len(searcher.texts("#added button")))
    # Words of other topics, which feedback will not have offered.
    own = chance.sample(["puncture", "duvet", "radiator"], chance.randint(1, 3))
    searcher.search(" ".join([query, *own]))
    counts.update(new_searches=1, user_terms_added=len(own))
    searcher.read(chance.randint(0, 10))
    if chance.random() < 0.5:
        searcher.turn_page()
        searcher.read(chance.choice([0, 5]))
    if experiment == 3:
        click(page, "#suggest")
        searcher.tally.lists.append(searcher.texts("#suggested button"))
    if chance.random() < 0.6:
        searcher.remove_one("system" if experiment == 2 else "suggestion")
        searcher.search(" ".join([query, *own[1:]]))
        counts.update(new_searches=1, user_terms_removed=1)
    # The token is hexadecimal, and may hold these two characters by chance.
    assert "f4" not in (page.content() + page.url).replace(page.url.partition("#")[2], "")
    searcher.finish()
    assert len(searcher.tally.ratings) == (0 if "puppy" in scenario else 1 if experiment == 1 else 2)


def predicted(measure, tallies):
    def relevant(tally, among=None):
        return [grade for title, grade in tally.grades.items() if grade and (among is None or title in among)]

    if measure.startswith("later_"):
        bottoms = [tally.later if measure.endswith("viewed") else tally.later_retrieved for tally in tallies]
        return sum(len(relevant(tally, tally.later)) for tally in tallies) / sum(map(len, bottoms))
    return mean(
        {
            "viewed": len(tally.grades),
            "retrieved": len(tally.retrieved),
            "relevant": len(relevant(tally)),
            "relevant_per_viewed": len(relevant(tally)) / len(tally.grades),
            "mean_grade": mean(relevant(tally)),
            **tally.ratings,
        }.get(measure, tally.counts[measure])
        for tally in tallies
    )


def cells_of(report, number):
    """(measure, condition, task, value) for each cell of one of the paper's tables."""
    [address] = report.xpath(f'//a[starts-with(@download, "table-{number}-")]/@href')
    for row in csv.DictReader(io.StringIO(base64.b64decode(address.partition(",")[2]).decode("utf-8-sig"))):
        for heading, value in row.items():
            kind, _, name = heading.partition(" ")
            if name:
                condition = name if kind == "condition" else row["condition"]
                yield row["measure"], condition, name if kind == "task" else None, value


@pytest.mark.parametrize(("experiment", "tables"), [(1, (2, 3, 7)), (2, (2, 3, 4, 5, 7, 8)), (3, (2, 3, 4, 6, 7, 8))])
def test_the_report_has_what_the_participants_tallied(browser, server, researcher, cli, tmp_path, experiment, tables):
    study, chance, tallies = f"experiment-{experiment}", random.Random(experiment), {}
    two_tasks = "[[task]]".join(STUDY_FILES[experiment - 1].read_text().split("[[task]]")[:3])
    # A collection of its own, since documents are added to it.
    researcher.index(DATA / "articles.jsonl", collection=study)
    links = researcher.open_study(
        two_tasks.replace('"everyday"', f'"{study}"') + PRACTICE * (experiment == 1), participants=3
    )
    for user, link in links["user_id", "link"].rows():
        with visit(browser, server.url + link) as page:
            for place in ["practice"] * (experiment == 1) + [1, 2]:
                click(page, "#proceed")
                do_task(experiment, searcher := Searcher(page, chance))
                tallies[f"{user}-{place}"] = searcher.tally
            assert page.title() == "Thank you"

    cli("report", "--study", study, "--to", tmp_path / "report.html", "--data", server.directory)
    report = html.parse(tmp_path / "report.html")
    sessions = [row for row in researcher.sessions(study=study).to_dicts() if "practice" not in row["session_id"]]
    assert len(sessions) == 6
    assert researcher.rejected(study=study).is_empty()
    for number in tables:
        cells = list(cells_of(report, number))
        assert len(cells) >= 6
        for measure, condition, task, value in cells:
            own = [row for row in sessions if row["condition"] == condition and task in (None, row["task"])]
            expected = predicted(measure, [tallies[row["session_id"]] for row in own])
            assert float(value) == pytest.approx(expected), (number, measure, condition, task)

    if experiment == 1:
        expanded = set()
        for row in sessions:
            events = researcher.events(row["session_id"], study=study)
            assert ("feedback" in events["type"]) == (row["condition"] == "hidden-f4po")
            # The policy adds nothing where each document's best term is in the query already.
            if "hidden" in events.columns and events["hidden"].any():
                expanded.add(row["condition"])
        assert expanded == {"hidden-f4po"}
    if experiment == 3:
        check_lists_are_reproduced(researcher, study, sessions, tallies)


def check_lists_are_reproduced(researcher, study, sessions, tallies):
    shown = [terms for row in sessions for terms in tallies[row["session_id"]].lists]
    assert [len(terms) for terms in shown] == [20] * 12

    def replayed(with_basis):
        lists = []
        for row in sessions:
            for event in researcher.events(row["session_id"], study=study).filter(type="terms_suggested").to_dicts():
                assert event["ranker"] == row["condition"]
                moment = {"basis": event["basis"]} if with_basis else {"at": event["n"]}
                terms = researcher.terms(row["session_id"], ranker=event["ranker"], new=True, study=study, **moment)
                lists.append(terms["term"].to_list())
        return lists

    assert replayed(True) == replayed(False) == shown
    # These make the best terms common, which changes every ranking that is not tied to its basis.
    text = " ".join(term for terms in shown for term in terms[:3])
    researcher.append({"type": "document", "collection": study, "doc_id": f"new{n}", "text": text} for n in range(40))
    assert replayed(True) == shown != replayed(False)
