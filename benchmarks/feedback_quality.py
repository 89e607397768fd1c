"""python -m benchmarks.feedback_quality CRANFIELD MEDLINE: relevant documents found, beside Xapian's feedback loop.

The arguments are folders with the two collections in SMART form. docs/simulation.md has the method and the results.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from ostensive.app import connect
from ostensive.engine.feedback.rankers import ranker
from ostensive.engine.text.analysis import analyzer
from ostensive.engine.text.bags import full_text
from ostensive.ingest.collections.documents import DocumentFiles, Fields
from ostensive.ingest.collections.judgements import aligned, read_qrels, read_topics
from ostensive.ingest.files.reading.sources import Settings
from scipy import stats

from .harness import xapian

MODELS = ("bm25", "clustered")
DEVELOPMENT = pl.col("topic").cast(int) % 3 == 0
"""The Cranfield topics on which the feedback weight, the model `clustered` and `CHOSEN` were settled."""
CHOSEN = ("rocchio, bm25", "rocchio, clustered")


def found_by_system(documents: Path, topics: pl.DataFrame, qrels: pl.DataFrame, scratch: Path) -> dict[str, np.ndarray]:
    """For each system, the relevant documents of each topic in each round."""
    relevant = {topic: set(qrels.filter(pl.col("grade") > 0, topic=topic)["doc_id"]) for topic in topics["topic"]}
    texts = pl.concat(batch.frame for batch in DocumentFiles(documents, "peer", Fields(), Settings()).batches())
    places, english = {doc_id: place for place, doc_id in enumerate(texts["doc_id"])}, analyzer("english")

    def both(text: str) -> dict[str, object]:
        return {"text": text, "terms": english.terms(english.words(text))}

    asked = [
        both(query) | {"relevant": [places[doc_id] for doc_id in relevant[topic]]}
        for topic, query in topics.select("topic", "query").iter_rows()
    ]
    (scratch / "peer.json").write_text(json.dumps({"documents": list(map(both, full_text(texts))), "topics": asked}))
    found = {name: np.array(counts) for name, counts in xapian("xapian_feedback.py", scratch / "peer.json").items()}
    systems = {"no feedback": {"ranker": "rocchio(beta=0, gamma=0)"}}
    systems |= {f"{name}, {model}": {"ranker": name, "model": model} for model in MODELS for name in ranker.formulas}
    systems["f4po, characteristics"] = {"ranker": "f4po", "model": "characteristics"}
    with connect(scratch / "data") as workspace:
        workspace.index(documents)
        for name, options in systems.items():
            study = workspace.simulate(topics=topics, qrels=qrels, study=name, each=True, **options)
            found[name] = study.relevant_shown.select("round_1", "round_2", "round_3").to_numpy()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.feedback_quality")
    parser.add_argument("cranfield", type=Path)
    parser.add_argument("medline", type=Path)
    folders = parser.parse_args()
    columns: dict[str, dict[str, np.ndarray]] = {}
    for folder, files in (
        (folders.cranfield, ("cran.all.1400", "cran.qry", "cranqrel")),
        (folders.medline, ("MED.ALL", "MED.QRY", "MED.REL")),
    ):
        qrels = read_qrels(folder / files[2])
        topics = aligned(read_topics(folder / files[1]), qrels)
        with tempfile.TemporaryDirectory() as scratch:
            found = found_by_system(folder / files[0], topics, qrels, Path(scratch))
        development = topics.select(DEVELOPMENT).to_series().to_numpy()
        parts = {"Cranfield": ~development, "Development": development}
        for title, chosen in (parts if folder == folders.cranfield else {"MED": slice(None)}).items():
            columns[title] = {name: counts[chosen] for name, counts in found.items()}
    titles = ("Cranfield", "MED", "Development")
    print(f"| System | {' | '.join(titles)} |\n|---|---|---|---|")
    for name in columns["MED"]:
        rounds = (columns[title][name].sum(axis=0) for title in titles)
        print(
            f"| {name} | {' | '.join(f'{later + last} ({first}, {later}, {last})' for first, later, last in rounds)} |"
        )
    for title in titles[:2]:
        later = {name: counts[:, 1:].sum(axis=1) for name, counts in columns[title].items()}
        peer = max((name for name in later if name.startswith("Xapian")), key=lambda name: later[name].sum())
        ours = [name for name in later if not name.startswith("Xapian")]
        best = [
            max((name for name in ours if name.endswith(model)), key=lambda name: later[name].sum()) for model in MODELS
        ]
        for name in dict.fromkeys([*CHOSEN, *(f"f4po, {model}" for model in MODELS), *best]):
            interval = stats.ttest_rel(later[name], later[peer]).confidence_interval()
            gain, low, high = np.array([(later[name] - later[peer]).mean(), *interval]) / later[peer].mean()
            print(f"{title}: {name} against {peer}: {gain:+.1%} (95% interval {low:+.1%} to {high:+.1%})")


if __name__ == "__main__":
    main()
