"""Every ranker over all sessions, and what-if.

The log and the peer are those of `spine`: sessions of 20 events with 8 relevant documents, and Xapian's mean `get_eset`
for 300 of them, scaled. Ours includes loading and replaying the sessions. `blend` also reads each session's 30 results
and the earlier sessions, and its time includes learning those from the log. What-if runs its four default rankers, and
the peer is one `get_eset` for each ranking that it makes. Each figure is the median of three runs.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ostensive.app import connect

from .. import workloads
from ..harness import Comparison, timed
from .spine import DOCUMENTS, eset_seconds

SESSIONS = {"small": 5_000, "large": 25_000}
WHATIF_SESSIONS = 2_000
PEER = "Xapian `get_eset`"


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    sessions, documents = SESSIONS[size], workloads.documents(DOCUMENTS[size])
    events = workloads.events(sessions * len(workloads.SESSION), DOCUMENTS[size])
    eset = eset_seconds(scratch, documents, events.head(8_000))["mean"]
    with connect(scratch / "data") as workspace:
        workspace.append(documents)
        workspace.append(events)
        workspace.terms(all=True, ranker="blend")
        kept = workspace._store._kept

        def forget_sessions() -> None:
            for name in [name for name in kept if isinstance(name, tuple) and name[0] == "reformulations"]:
                del kept[name]

        for ranker in workspace.rankers()["ranker"]:
            ours = timed(partial(workspace.terms, all=True, ranker=ranker), before=forget_sessions)
            yield Comparison(
                f"`{ranker}` for {sessions:,} sessions", ours, PEER, eset * sessions, 5 if ranker == "blend" else 25
            )

        result = workspace.whatif(sessions=WHATIF_SESSIONS)
        rankings = result.hits.height * (result.steps + result.sessions)
        ours = timed(partial(workspace.whatif, sessions=WHATIF_SESSIONS))
        yield Comparison(f"What-if for {WHATIF_SESSIONS:,} sessions", ours, PEER, eset * rankings)
