import math
import random

import pytest
from ostensive.engine import OstensiveError

from tests.retrieval.test_search import add


def expanded(workspace, tmp_path, text, query, **options):
    (tmp_path / "thesaurus.txt").write_text(text, encoding="utf-8")
    return workspace.thesaurus(query, file=tmp_path / "thesaurus.txt", **options)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Sofas^2", "sofas^2 couch^2"),
        ("red tire", "red tyre"),
        ("colour", "colour color"),
        ("tv", "tv television^0.5 set^0.5"),
        ("television set", "television set tv"),
        ("television", "television"),
        ("vitamin", "vitamin"),
        ("vitamin A", "vitamin a retinol"),
    ],
)
def test_solr_synonyms(workspace, tmp_path, query, expected):
    text = (
        "# note\ncouch, sofa\n\ntire, tires => tyre\ncolour => colour, color\nTV,television set\nvitamin a, retinol\n"
    )
    assert expanded(workspace, tmp_path, text, query).query == expected


@pytest.mark.parametrize(
    "text",
    [
        "term,relation,related\ndog,BT,animal\ndog,narrower,poodle\ndog,synonym,hound\n",
        "Term\tSynonyms\tBroader\tNarrower\ndog\thound\tanimal\tpoodle\n",
        '{"term": "dog", "synonyms": ["hound"], "broader": "animal", "narrower": ["poodle"]}\n',
    ],
)
def test_relations_hold_both_ways(workspace, tmp_path, text):
    found = expanded(workspace, tmp_path, text, "dogs").query
    assert set(found.split()) == {"dogs", "hound", "animal^0.25", "poodle^0.5"}
    add(workspace, {"a": "my dog", "b": "my cat"})
    found = expanded(workspace, tmp_path, text, "animal", search=True)
    assert (found.query, found.results["doc_id"].to_list()) == ("animal dog^0.5", ["a"])


def test_a_bad_thesaurus_names_its_line(workspace, tmp_path):
    for text in ("a, b\nc =>\n", "term,relation,related\na,opposite,b\n"):
        with pytest.raises(OstensiveError, match="line 2"):
            expanded(workspace, tmp_path, text, "a")


def test_cooccurrence_is_the_cosine_of_document_sets(workspace):
    chance, words = random.Random(3), [f"w{number}x" for number in range(25)]
    for _ in range(2):  # The second round replaces every document.
        texts = {str(number): " ".join(chance.choices(words, k=6)) for number in range(60)}
        add(workspace, texts)
    having = {word: {doc_id for doc_id in texts if word in texts[doc_id].split()} for word in words}
    expected = {
        word: len(docs & having["w0x"]) / math.sqrt(len(docs) * len(having["w0x"])) / 2
        for word, docs in having.items()
        if word != "w0x" and len(docs & having["w0x"]) > 1
    }
    assert dict(workspace.thesaurus("w0x", top=50).terms.select("term", "weight").rows()) == pytest.approx(expected)


def test_shared_neighbours_link_words_that_never_meet(workspace):
    add(
        workspace, {str(n): text for n, text in enumerate(["car road wheel", "automobile road wheel", "loaf oven"] * 2)}
    )
    assert workspace.thesaurus("car").terms["term"].to_list() == ["road", "wheel"]
    assert workspace.thesaurus("car", method="neighbours").terms.row(0)[2:] == ("automobile", pytest.approx(0.5))


def ask(workspace, session, user, *texts, **fields):
    workspace.append(
        {"type": "query", "session_id": session, "user_id": user, "timestamp": 100 * n, "text": text, **fields}
        for n, text in enumerate(texts)
    )


def test_related_searches_come_from_sessions_and_shared_terms(workspace):
    add(workspace, {"a": "bread yeast knife tyre"})
    ask(workspace, "1", "ann", "Bread", "yeast")
    ask(workspace, "2", "bo", "bread knife")
    ask(workspace, "3", "cy", "tyre")
    ask(workspace, "4", "di", "bread tyre", results=[])
    found = workspace.related("breads")
    assert found["query"].to_list() == ["yeast", "bread knife"]
    assert found["score"].to_list() == pytest.approx([2 * math.log(2), math.log(2) / 2])


def test_a_private_query_is_offered_only_once_several_people_made_it(workspace):
    add(workspace, {"a": "bread knife"})
    for session in "1234":
        ask(workspace, session, "ann", "bread for zelda")
        ask(workspace, f"anonymous {session}", None, "bread for zelda", f"bread knife {'s3cret' * 20}")
    assert workspace.related("bread")["query"].to_list() == ["bread knife"]
    ask(workspace, "5", "bo", "bread for zelda")
    assert workspace.related("bread")["query"].to_list() == ["bread for zelda", "bread knife"]
