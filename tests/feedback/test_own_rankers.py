import json
import os

import numpy as np
import polars as pl
import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.engine.feedback import own, rankers, register_ranker

from tests.feedback.logs import load_random
from tests.serving import Server

PLUGIN = """
import os
from ostensive.engine.feedback import register_ranker

@register_ranker
def whose(counts, power=1.0):
    return {"score": (counts.r / counts.R) ** power, "process": counts.r * 0 + os.getpid()}
"""


@pytest.fixture(autouse=True)
def unregistered():
    yield
    while own.OWN:
        del rankers.ranker.formulas[own.OWN.pop()]


def copy_of(name):
    def mine(counts, shift=0.0):
        parts = rankers.ranker.parse(name)(counts)
        return (parts["score"] if isinstance(parts, dict) else parts) + shift + 0 * np.char.str_len(counts.spelling)

    mine.__name__ = f"my_{name}"
    return register_ranker(mine)


def test_own_rankers_give_the_same_with_and_without_a_server(workspace, cli, tmp_path):
    _, logs = load_random(workspace, 3, 12, 60)
    name, built_in = max(logs, key=lambda name: len(logs[name])), ["f4po", "kl", "rm3", "rocchio"]
    qrels = pl.DataFrame({"topic": name, "doc_id": [f"d{number}" for number in range(12)], "grade": 1})
    for ranker in built_in:
        copy_of(ranker)
    term = workspace.terms(name)["term"][0]

    def asked(connection, prefix):
        return [
            *(
                connection.terms(all=True, ranker=prefix + ranker, new=True)["term", "score"].rows()
                for ranker in built_in
            ),
            connection.expand(name, ranker=f"{prefix}kl", policy="per_document", at=9)["term", "score"].rows(),
            connection.term_history(name, ranker=f"{prefix}rm3").rows(),
            connection.explain(name, term, ranker=f"{prefix}f4po").score,
            connection.whatif(ranker=["f4", f"{prefix}rocchio"]).hits["hit_at_10"].to_list(),
            connection.whatif(ranker=f"{prefix}kl", qrels=qrels, every_step=True).retrieval["mean"].to_list(),
        ]

    expected = asked(workspace, "")
    assert asked(workspace, "my_") == expected
    workspace.close()
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    with Server(workspace.directory) as server, connect(server.link) as remote:
        assert asked(workspace, "my_") == asked(remote, "my_") == expected
        assert remote.explain(name, term, ranker="MY_F4PO( shift=1.0 )").ranker == "my_f4po(shift=1)"
        assert "my_kl" in remote.rankers()["ranker"]
        own.load_plugin(plugin)
        assert set(remote.terms(name, ranker="whose")["process"]) == {os.getpid()}
        rows = json.loads(
            cli("terms", name, "--plugin", plugin, "--ranker", "whose(power=2)", "--output", "json").stdout
        )
        assert rows[0]["process"] not in (server.process.pid, os.getpid())
        with server.client() as client:
            refused = client.get(f"/api/v1/sessions/{name}/terms", params={"ranker": "whose"})
        assert refused.status_code == 404
        assert "no ranker 'whose'" in refused.text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda counts: counts.degree[:0], "one number for each of the"),
        (lambda counts: None, "one number for each of the"),
        (lambda counts: {"weight": counts.r}, "needs `score`"),
        (lambda counts: counts.rr, r"failed at line \d+ of .*test_own_rankers.py: AttributeError"),
    ],
)
def test_a_faulty_ranker_is_explained(workspace, body, message):
    load_random(workspace, 3, 4, 40)

    @register_ranker
    def faulty(counts):
        return body(counts)

    with pytest.raises(OstensiveError, match=message):
        workspace.terms(all=True, ranker="faulty")


def test_registering(workspace, tmp_path):
    def F4_po(counts):
        return counts.r

    def undefaulted(counts, k):
        return counts.r

    for formula, message in [(F4_po, "built-in"), (undefaulted, "needs a default"), (lambda counts: 1, "with def")]:
        with pytest.raises(OstensiveError, match=message):
            register_ranker(formula)
    (tmp_path / "broken.py").write_text("\n1 / 0")
    with pytest.raises(OstensiveError, match=r"line 2 of .*ZeroDivisionError"):
        own.load_plugin(tmp_path / "broken.py")
    load_random(workspace, 3, 4, 40)
    for value in (1, 2):

        @register_ranker
        def again(counts, Negate=False, value=value):
            return counts.r * 0 + (-value if Negate else value)

        assert set(workspace.terms(all=True, ranker="again(negate=False)")["score"]) == {value}
    assert set(workspace.terms(all=True, ranker="again(Negate=True)")["score"]) == {-2}
