"""python -m benchmarks.suggestion_quality LOG...: hit@10 of every ranker on session XML logs, beside Xapian's.

docs/whatif.md has the method and the results.
"""

import argparse
import json
import tempfile
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl
from ostensive.app import connect
from ostensive.engine.text.analysis import analyzer, is_suggestible
from ostensive.engine.whatif.estimates import estimate
from ostensive.ingest.files import session_xml
from ostensive.ingest.files.reading.opening import open_sources
from ostensive.ingest.files.reading.sources import Settings

from .harness import xapian

TUNING = pl.col("task").cast(int) % 2 == 1
"""blend's formula and defaults were chosen on the odd-numbered topics of both logs."""
PARTS = {"blend(log=0)": "blend without earlier sessions", "blend(relevant=0, seen=0)": "blend, earlier sessions alone"}
GIVEN = {"clicked": "clicked documents", "shown": "whole result lists"}


def terms_of(text: str) -> list[tuple[str, str]]:
    """Each word with its term."""
    english = analyzer("english")
    words = english.words(text)
    return list(zip(words, english.terms(words), strict=True))


def xapian_hits(log: Path, steps: pl.DataFrame, scratch: Path) -> dict[str, list[bool]]:
    """Xapian's index grows as the log is read, and holds each document as the current session last saw it."""
    records: list[Any] = [
        item for source in open_sources(log, Settings()) for batch in session_xml.read(source) for item in batch.items
    ]
    due = {(session, at): place for place, (session, at) in enumerate(steps["session_id", "at"].iter_rows())}
    asked, wanted, waiting, never = [], {}, [], set()
    for session, own in groupby(
        (r for r in records if isinstance(r, dict) and "session_id" in r), lambda r: r["session_id"]
    ):
        at, used, documents = 0, set(), {given: {} for given in GIVEN}
        for record in sorted(own, key=lambda record: (record["timestamp"], record["seq"])):
            pairs = terms_of(f"{record.get('title', '')} {record.get('text', '')}")
            if record["type"] == "document":
                waiting.append((record["doc_id"], " ".join(term for _, term in pairs)))
                never |= {term for word, term in pairs if not is_suggestible(word)}
                continue
            if (session, at) in due:
                added = steps["added"][due[session, at]].to_list()
                wanted[due[session, at]] = len(asked), set(analyzer("english").terms(added))
                for chosen in documents.values():
                    asked.append({"add": waiting, "relevant": list(chosen), "without": list(used | never)})
                    waiting = []
            at += 1
            used |= {term for _, term in pairs}
            documents["clicked"] |= {record["doc_id"]: None} if record["type"] == "click" else {}
            documents["shown"] |= dict.fromkeys(record.get("results") or ())
    (scratch / "steps.json").write_text(json.dumps(asked))
    answers = xapian("xapian_terms.py", scratch / "steps.json", 10)
    return {
        f"Xapian {scheme}, {label}": [
            any(term in added for term, _ in answers[first + offset][scheme])
            for first, added in map(wanted.__getitem__, range(steps.height))
        ]
        for offset, label in enumerate(GIVEN.values())
        for scheme in ("trad", "bo1")
    }


def hits_on(log: Path, scratch: Path) -> pl.DataFrame:
    """A row for each reformulation, and a column for each system."""
    with connect(scratch / "data") as workspace:
        workspace.import_files(log)
        rankers = [*workspace.rankers()["ranker"], *PARTS]
        rows = workspace.whatif(ranker=rankers, details=True)
        people = workspace.sessions().select("session_id", person=pl.coalesce("user_id", "session_id"))
    steps = rows.filter(ranker="blend")["session_id", "task", "at", "added"].join(
        people, "session_id", maintain_order="left"
    )
    ours = {PARTS.get(name, name): rows.filter(ranker=name)["hit"] for name in rankers}
    return steps["task", "person"].hstack(pl.DataFrame(xapian_hits(log, steps, scratch) | ours).cast(pl.Float64))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suggestion_quality")
    parser.add_argument("logs", nargs="+", type=Path)
    columns: dict[str, pl.DataFrame] = {}
    for log in parser.parse_args().logs:
        with tempfile.TemporaryDirectory() as scratch:
            hits = hits_on(log, Path(scratch))
        for part, rows in (("held out", hits.filter(~TUNING)), ("tuning", hits.filter(TUNING))):
            columns[f"{log.stem}, {part}"] = rows
    print(f"| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    table = {"Topics": [], "Reformulations": []}
    for rows in columns.values():
        peer = max((name for name in rows.columns if GIVEN["clicked"] in name), key=lambda name: rows[name].sum())
        gain = estimate(rows["blend"] - rows[peer], rows["person"], -1.0)
        cells = {"Topics": rows["task"].n_unique(), "Reformulations": rows.height}
        cells |= {name: f"{rows[name].mean():.1%}" for name in rows.columns[2:]}
        cells["blend over Xapian's better scheme on clicks"] = f"{rows['blend'].sum() / rows[peer].sum():.2f} times"
        cells["The same in points (95% interval)"] = "{:+.1f} ({:+.1f} to {:+.1f})".format(
            *(100 * (gain[key] or 0) for key in ("mean", "low", "high"))
        )
        for name, cell in cells.items():
            table.setdefault(name, []).append(str(cell))
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
