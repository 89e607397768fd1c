"""Requests that share a commit end as they would have one by one."""

import json
import random

import pytest
from ostensive.app import connect
from ostensive.engine.intake.batch import JsonLines, Records
from ostensive.engine.intake.confinement import key_writer
from ostensive.engine.intake.sources import batch_of_message
from ostensive.engine.intake.together import Request, append_together
from ostensive.engine.store import Store
from polars.testing import assert_frame_equal

from tests.server.records import query


def together(workspace, requests, also=None):
    with Store.at(workspace.directory).opened() as store:
        return append_together(store, requests, also)


def stored(workspace):
    events = workspace.arriving(limit=10_000).events.drop("received", "writer")
    return events.sort(events.columns)


def random_request(rng, number, size):
    def record():
        event = query(f"s{rng.randrange(3)}", rng.randrange(size // 4 + 2), rng.choice(["a", "b"]))
        extra = rng.choice([{}, {}, {"event_id": f"e{rng.randrange(size)}"}, {"study": "named"}, {"timestamp": "?"}])
        return event | extra

    records = [record() for _ in range(rng.randint(1, size))]
    if rng.random() < 0.3:
        return Request(Records(records, f"r{number}"), rng.choice("xy"))
    text = rng.choice(["\n", "\r\n", "\n\n"]).join(map(json.dumps, records)) + rng.choice(["", "\n"])
    return Request(JsonLines(text.encode(), f"r{number}", rng.choice([1, 50])), rng.choice("xy"))


@pytest.mark.parametrize(("seed", "size"), [(0, 6), (2, 20), (3, 400)])
def test_a_group_equals_its_requests_in_turn(workspace, tmp_path, seed, size):
    rng = random.Random(seed)
    requests = [random_request(rng, number, size) for number in range(24)]
    summaries = together(workspace, requests[:4]) + together(workspace, requests[4:])
    with connect(tmp_path / "in turn") as oracle:
        for request, summary in zip(requests, summaries, strict=True):
            expected = oracle.append(request.batch, study=request.study)
            assert summary == expected
        assert_frame_equal(stored(workspace), stored(oracle))
        rejected = [each.rejected().select("origin", "line", "study", "reason") for each in (workspace, oracle)]
        assert_frame_equal(*rejected, check_row_order=False)
    assert all(sum(summary[outcome] for summary in summaries) for outcome in ("accepted", "duplicates", "rejected"))


def test_nothing_is_stored_if_the_rest_of_the_transaction_fails(workspace):
    def failing():
        raise OSError("no offsets")

    requests = [Request(Records([query(), {"type": "nonsense"}], "message"), writer=key_writer("first"))]
    with pytest.raises(OSError, match="no offsets"):
        together(workspace, requests, failing)
    assert workspace.sessions().is_empty() and workspace.rejected().is_empty()
    assert together(workspace, [Request(Records([query()], "message"), writer=key_writer("second"))])[0].accepted == 1


def test_the_first_of_two_keys_in_one_commit_opens_the_session(workspace):
    requests = [Request(Records([query(second=n)], "r"), writer=key_writer(name)) for n, name in enumerate("aba")]
    assert [summary.accepted for summary in together(workspace, requests)] == [1, 0, 1]


ONE, TWO = json.dumps(query(text="},{\n]")), json.dumps(query(second=1))


@pytest.mark.parametrize(
    ("body", "accepted", "rejected_lines"),
    [
        (ONE, 1, []),
        (f"\ufeff {ONE}\r\n", 1, []),
        (json.dumps(query(), indent=2), 1, []),
        (f"[{ONE},{TWO}]", 2, []),
        (json.dumps([query(), 7, query(second=1)], indent=2).replace("\n", "\r\n"), 2, [2]),
        (f"{ONE}\r\n\r\n{{broken\r\n{TWO}\r\n", 2, [3]),
        (f"[1]\n{ONE}", 1, [1]),
        (json.dumps([query(text="half \ud83d"), query(second=1, seq=float("nan"))]), 1, [1]),
        (f"[\n{ONE},\n{TWO}\n", 0, [1]),
        (json.dumps(query(), indent=2)[:-1], 0, [1]),
        ("[" * 100_000, 0, [1]),
        ("[]", 0, []),
        (" \n", 0, [1]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_shape_of_body(workspace, body, accepted, rejected_lines):
    [summary] = together(workspace, [Request(batch_of_message(body.encode(), "body"))])
    assert (summary.accepted, [rejection.line for rejection in summary.rejections]) == (accepted, rejected_lines)


def test_a_new_tombstone_counts_as_accepted_for_the_request_that_brought_it(workspace):
    tombstone = {"type": "tombstone", "name": "0" * 32}
    summaries = together(workspace, [Request(Records(items, "r")) for items in ([query()], [tombstone], [tombstone])])
    assert [(each.accepted, each.duplicates) for each in summaries] == [(1, 0), (1, 0), (0, 1)]
