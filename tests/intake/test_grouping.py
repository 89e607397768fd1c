import pytest
from ostensive.engine import OstensiveError
from ostensive.engine.intake import grouping
from ostensive.engine.intake.append import prepare
from ostensive.engine.intake.batch import Records
from ostensive.engine.intake.validate import validate


def test_events_keep_their_order_and_outlive_a_failure_to_read(monkeypatch):
    monkeypatch.setattr(grouping, "COMMIT_EVENTS", 4)

    def batches():
        for numbers in ([0], [1, 2], [], [3, 4, 5, 6, 7, 8], [9]):
            clicks = [{"type": "click", "session_id": "s", "timestamp": 1, "doc_id": n, "seq": n} for n in numbers]
            yield prepare(validate(Records([*clicks, "bad"], "file")), "study", "import")
        raise OstensiveError("cut short")

    given = []
    with pytest.raises(OstensiveError):
        given.extend(grouping.in_row_groups(batches()))
    assert [batch.events["seq"].to_list() for batch in given if batch.events is not None] == [list(range(8)), [8, 9]]
    assert sum(len(batch.rejections) for batch in given) == 5
