import json

import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError

from tests.analytics.plain import rated, session

ODD = '"x"=1, <b>~'


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with connect(tmp_path_factory.mktemp("filters")) as workspace:
        workspace.append(
            session("a", "Ferries  safety", "ferry deck", "ferry deck bow", rated(5), condition="x", task="2",
                    user_id="ann", attributes={"age": 9, "app": {"name": "web"}})
            + session("b", "cargo", "hull", rated(3), condition="y", task="10", start=1_700_100_000,
                      attributes={"age": 30.0})
            + session("c", "safety deck", condition=ODD, start=1_700_200_000)
        )  # fmt: skip
        yield workspace


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["condition=x", "condition = y"], "ab"),
        (["condition=x", "task=10"], ""),
        ([f"condition={json.dumps(ODD)}"], "c"),
        (["task="], "c"),
        (["task!=2"], "bc"),
        (["task>3"], "b"),
        (["user~AN"], "a"),
        (["satisfaction>=3", "satisfaction<5"], "b"),
        (["satisfaction="], "c"),
        (["date>=2023-11-15", "date<=2023-11-16"], "b"),
        (["month=2023-11-01"], "abc"),
        (["age>10"], "b"),
        (["attribute.age=30"], "b"),
        (["app.name=web"], "a"),
        (["term=Decks"], "ac"),
        (["term=ferry safety"], "a"),
        (["term!=deck"], "b"),
        (["kept_term=deck"], "a"),
        (["dropped_term=safety"], "a"),
        (["query=ferries safety"], "a"),
        (["query~SAFE"], "ac"),
        (["query~.*"], ""),
        (["reformulation=new"], "b"),
        (["user_terms_added>1"], "a"),
    ],
)
def test_filters(study, where, expected):
    found = study.find_sessions(where=where, ascending=True)
    assert "".join(found.sessions["session_id"]) == expected
    assert found.total == study.overview(where=where).sessions == len(expected)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("satisfaction", "should be a field, one of"),
        ("conditon=x", "Did you mean 'condition'"),
        ("satisfaction>high", "should be a number, not 'high'"),
        ("date>01/02/2023", "should be a date such as"),
        ("term>a", "only = and !="),
        ("reformulation=other", "swapped"),
    ],
)
def test_a_bad_filter_says_why(study, where, message):
    with pytest.raises(OstensiveError, match=message):
        study.retention(where=[where])


def test_pages_follow_one_another_in_any_order(study):
    def pages(**order):
        return [
            study.find_sessions(limit=2, offset=offset, **order).sessions["session_id"].to_list()
            for offset in (0, 2, 4)
        ]

    assert pages() == [["c", "b"], ["a"], []]
    assert pages(sort="satisfaction", ascending=True) == [["b", "a"], ["c"], []]
    assert study.find_sessions(limit=1).sessions["first_query"].to_list() == ["safety deck"]


def test_studies_are_never_pooled(workspace):
    workspace.append(session("s", "ferry", study="one") + session("s", "cargo hull", study="two"))
    with pytest.raises(OstensiveError, match="one, two"):
        workspace.retention()
    assert workspace.retention(study="two")["added"].to_list() == [2]
