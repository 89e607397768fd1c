from collections import Counter

import pytest
from ostensive.app.search.reading import parts_of
from ostensive.engine import OstensiveError
from ostensive.engine.text.analysis import analyzer
from ostensive.ingest.studies.counterbalancing import latin_square, schedule

from tests.studies.taking_part import study_file

GOOD = study_file("mistakes", 'name = "a", mode = "none"', 'name = "b", mode = "hidden", ranker = "f4"')


def tallies(tasks, conditions, within, people):
    square = latin_square(tasks, conditions)
    plans = [schedule(square, conditions, within, slot) for slot in range(people)]
    assert all(sorted(task for task, _ in plan) == list(range(tasks)) for plan in plans)
    return [(person, place, *pair) for person, plan in enumerate(plans) for place, pair in enumerate(plan)]


def is_even(rows, columns, cells):
    counts = Counter(tuple(row[column] for column in columns) for row in rows)
    return len(counts) == cells and len(set(counts.values())) == 1


@pytest.mark.parametrize(("tasks", "conditions"), [(4, 2), (6, 2), (6, 3), (8, 2), (9, 3), (3, 3), (10, 2), (12, 2)])
def test_one_round_within_subjects_is_balanced(tasks, conditions):
    rows = tallies(tasks, conditions, True, tasks)
    assert is_even(rows, (1, 2), tasks * tasks)
    for column in (0, 1, 2):
        assert is_even(rows, (column, 3), tasks * conditions)


@pytest.mark.parametrize("within", [True, False])
@pytest.mark.parametrize(("tasks", "conditions"), [(1, 1), (2, 2), (5, 2), (6, 2), (4, 4), (6, 4), (7, 3)])
def test_a_full_cycle_has_every_combination_once(tasks, conditions, within):
    rows = tallies(tasks, conditions, within, tasks * conditions)
    assert is_even(rows, (1, 2, 3), tasks * tasks * conditions)
    assert len({(person, condition) for person, _, _, condition in rows}) == tasks * conditions * (
        conditions if within else 1
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"f4"', '"f5"', "s.toml, condition 2, ranker: There is no ranker 'f5'"),
        ('"hidden"', '"secret"', "s.toml, condition 2, mode: should be 'none', 'hidden'"),
        ("ranker =", "rankr =", "s.toml, condition 2: There is no key 'rankr'. Did you mean 'ranker'?"),
        ('name = "b"', 'name = "a"', "s.toml, condition: 2 have the name 'a'"),
        ('consent = "We log what you do."', "", "s.toml, consent: is missing"),
        ("Find out about tomato.", " ", "s.toml, task 2, scenario: is empty"),
        ('"everyday"', '"everday"', "s.toml, collection: There is no collection 'everday'. Did you mean"),
        ("consent =", "minutes = 0\nconsent =", "s.toml, minutes: should be greater than 0"),
        ("consent =", "minutes = nan\nconsent =", "s.toml, minutes: should be"),
        ("consent =", "consent", "s.toml: is not valid TOML"),
        (', {id = "tomato", scenario = "Find out about tomato."}', "", "design: within subjects, 2 conditions need"),
    ],
)
def test_a_mistake_is_reported_by_key(researcher, old, new, message):
    with pytest.raises(OstensiveError) as raised:
        researcher.open_study(GOOD.replace(old, new), origin="s.toml")
    assert message in str(raised.value)
    assert "mistakes" not in researcher.participants()["study"]


@pytest.mark.parametrize(
    ("text", "query", "bold"),
    [
        ("The Loaves were baked; a baker bakes the café's bread.", "the baking cafe", ["baked", "bakes", "café"]),
        ("我们在北京学习信息检索。", "北京", ["北京"]),
        ("<b>bread</b>", "", []),
    ],
)
def test_query_terms_are_marked_in_any_of_their_forms(text, query, bold):
    parts = parts_of(text, query, analyzer("english"))
    assert parts[1::2] == bold
    assert "".join(parts) == text


def test_the_commands(cli, server, tmp_path):
    file, data = tmp_path / "study.toml", ("--data", server.directory)
    file.write_bytes(b"\xef\xbb\xbf" + GOOD.replace("mistakes", "by-command").replace("\n", "\r\n").encode())
    lines = cli("study", "open", file, "--participants", 3, "--url", "https://lab.example/", *data).stdout.splitlines()
    assert [line.partition("#")[0] for line in lines] == [f"p00{n}  https://lab.example/search/" for n in (1, 2, 3)]
    assert cli("study", "progress", "--study", "by-command", "--output", "csv", *data).stdout.count("not started") == 3
    link = cli("study", "try", "everyday", *data).stdout.strip()
    with server.client(link.partition("#")[2]) as http:
        assert http.post("/api/v1/participant/begin", json={"place": 1, "timestamp": 17 * 10**11}).json()["offers"][
            "suggest"
        ]
    assert cli("study", "try", "everyday", *data).stdout.strip() != link


def test_a_study_has_participants_or_write_keys_but_not_both(cli, workspace):
    text = 'name = "{}"\ncollection = "c"\nconsent = "Yes?"\ntask = [{{id = "t", scenario = "Look."}}]\n'
    text += 'condition = [{{name = "a", mode = "none"}}]'
    workspace.append({"type": "document", "collection": "c", "doc_id": "d", "text": "river"})
    with pytest.raises(OstensiveError, match="name: the write key 'default'"):
        workspace.open_study(text.format("default"))
    workspace.open_study(text.format("people"))
    assert "has participants" in cli("keys", "create", "--study", "people", status=1).stderr
