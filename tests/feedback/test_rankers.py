import json
import random

import pytest
from ostensive.engine import OstensiveError

from benchmarks import workloads
from benchmarks.harness import PeerMissing, xapian
from tests import oracle
from tests.feedback.formulas import Plain, in_order
from tests.feedback.logs import click, judge, load_random, session, snippet
from tests.needs import missing
from tests.sessions import document_records

VARIANTS = [
    *(
        (name, {})
        for name in [
            "f4",
            "partial",
            "ostensive",
            "f4po",
            "wpq",
            "porter",
            "emim",
            "offer",
            "bo1",
            "kl",
            "rm3",
            "rocchio",
        ]
    ),
    *(("f4po", {"profile": profile}) for profile in ("exponential", "flat", "latest")),
    ("f4po", {"smoothing": 0.05, "profile": "exponential", "base": 3}),
    ("rm3", {"original": 0.2, "mu": 5}),
    ("rocchio", {"alpha": 0, "beta": 0.5, "gamma": 2}),
]


def spelled(name, parameters):
    return f"{name}({', '.join(f'{key}={value}' for key, value in parameters.items())})"


def test_no_ranker_lacks_a_plain_version(workspace):
    assert set(workspace.rankers()["ranker"]) == {name for name, _ in VARIANTS} | {"blend"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("documents", "evidence", "loops"),
    [
        (12, "auto", "compiled"),
        (14, "pseudo", "interpreted"),
        (3, "judgements", "interpreted"),
        (0, "clicks", "compiled"),
    ],
    indirect=["loops"],
)
def test_each_ranker_equals_its_plain_version(workspace, loops, monkeypatch, documents, evidence):
    monkeypatch.setattr("ostensive.engine.feedback.ranking.POSTINGS_AT_ONCE", 300)
    monkeypatch.setattr("ostensive.engine.feedback.ranking.compile_ranking", lambda: None)
    texts, logs = load_random(workspace, evidence, 50, 60, documents)
    plain = {name: Plain(oracle.replay(records), texts, evidence) for name, records in logs.items()}
    for ranker, parameters in VARIANTS:
        found = workspace.terms(all=True, ranker=spelled(ranker, parameters), evidence=evidence, top=100)
        assert found.height > 20
        by_session = found["session_id", "term", "score"].rows_by_key("session_id")
        for name, expected in plain.items():
            rows, scores = by_session.get(name, []), expected.scores(ranker, **parameters)
            if documents < 12:
                # Most terms are then only in snippets, which may spell them in several ways.
                assert [score for _, score in rows] == pytest.approx(sorted(scores.values(), reverse=True), abs=1e-9)
            else:
                assert [term for term, _ in rows] == in_order(scores), (ranker, name)
                assert dict(rows) == pytest.approx(scores, abs=1e-9)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_scores_are_finite_on_the_edges(workspace):
    workspace.append(document_records({"a": "ferry storm", "b": "ferry deck", "c": "ferry"}))
    edges = {
        "one": [judge("a")],
        "all": [judge("a"), judge("b", 1), judge("c")],
        "only_common": [judge("c"), judge("a", 0)],
        "stop_words": [snippet("x", "the of"), judge("x"), judge("a")],
        "more_than_the_collection": [step for doc in "vwxyz" for step in (snippet(doc, "ferry anchor"), judge(doc))],
        "long": [step for number in range(1200) for step in (f"word{number}", click("abc"[number % 3]))],
    }
    for name, steps in (edges | {"none": [judge("a", 0)]}).items():
        workspace.append(session(name, 0, "ferry", *steps))
    for ranker in [*workspace.rankers()["ranker"], "f4po(profile=exponential)", "f4po(profile=latest)"]:
        found = workspace.terms(all=True, ranker=ranker)
        assert set(found["session_id"]) == set(edges), ranker
        assert all(column.is_finite().all() for column in found if column.dtype.is_float()), ranker
        assert workspace.terms("none", ranker=ranker).is_empty()


def test_bo1_agrees_with_xapian(workspace, tmp_path):
    documents, rng = workloads.documents(150, 60), random.Random(1)
    texts = dict(documents["doc_id", "text"].iter_rows())
    sets = [rng.sample(list(texts), size) for size in (1, 2, 5, 12)]
    steps = [
        {"add": [] if number else list(texts.items()), "relevant": chosen, "without": []}
        for number, chosen in enumerate(sets)
    ]
    (tmp_path / "steps.json").write_text(json.dumps(steps))
    try:
        theirs = xapian("xapian_terms.py", tmp_path / "steps.json", 1000)
    except PeerMissing as error:
        missing(str(error))
    workspace.append(documents)
    for number, chosen in enumerate(sets):
        workspace.append(session(f"s{number}", 0, *map(judge, chosen)))
        ours, expected = workspace.terms(f"s{number}", ranker="bo1", top=1000), dict(theirs[number]["bo1"])
        assert ours["term"].to_list() == in_order(expected)
        assert ours["score"].to_list() == pytest.approx(list(expected.values()))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rochio", "Did you mean 'rocchio'"),
        ("rocchio(delta=1)", "alpha, beta, gamma"),
        ("rocchio(beta=nan)", "beta in rocchio should be a number"),
        ("rocchio(beta=1, beta=2)", "twice"),
        ("rocchio(beta=1", "should be written as"),
        ("porter(k=1)", "takes no parameters"),
        ("f4po(profile=steep)", "linear, exponential, flat, latest"),
        ("f4(smoothing=0)", "above 0"),
        ("rm3(original=2)", "from 0 to 1"),
        ("blend(decay=2)", "from 0 to 1"),
    ],
)
def test_a_bad_ranker_is_explained(workspace, spec, message):
    workspace.append([*document_records({"a": "ferry"}), *session("s", 0, judge("a"))])
    with pytest.raises(OstensiveError, match=message):
        workspace.terms("s", ranker=spec)


def test_a_ranker_has_one_spelling(workspace):
    workspace.append([*document_records({"a": "ferry"}), *session("s", 0, judge("a"))])
    for given, canonical in [
        (" Rocchio( gamma=0.0,beta = 0.75, alpha=2 )", "rocchio(alpha=2, gamma=0)"),
        ("F4_po", "f4po"),
    ]:
        assert workspace.explain("s", "ferry", ranker=given).ranker == canonical
