"""Indexing a JSON Lines file of raw text into a new directory, until it is on disk and a first search has answered.

The text is simulated, with Zipf frequencies and 400 words to a document. English has stop words, endings, capitals and
punctuation; Chinese has words of jieba's dictionary, without spaces. Every engine keeps the text and term frequencies,
and no positions. Xapian's TermGenerator stems English and cuts Chinese into n-grams. Tantivy uses its English stemmer
and its default number of threads, and is given Chinese through the segmenter that we use. Libraries are loaded first.
"""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import rjieba
import tantivy
from ostensive.app import connect

from .. import workloads
from ..harness import Comparison, timed, xapian

WORDS = 400
COUNTS = {"small": {"English": 2_000, "Chinese": 1_000}, "large": {"English": 40_000, "Chinese": 10_000}}


def write_documents(path: Path, language: str, count: int) -> Path:
    words = getattr(workloads, language.lower())(np.random.default_rng(3), count * WORDS)
    texts = workloads.lists(words, WORDS).list.join("")
    pl.DataFrame({"text": texts}).with_row_index("doc_id").cast(pl.String).write_ndjson(path)
    return path


def ours(path: Path, directory: Path) -> None:
    with connect(directory) as workspace:
        workspace.index(path)
        workspace.search(like=["0"])


def _tantivy(path: Path, directory: Path, language: str) -> None:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("doc_id", stored=True, tokenizer_name="raw")
    schema.add_text_field("text", stored=True, tokenizer_name="en_stem", index_option="freq")
    directory.mkdir()
    writer = tantivy.Index(schema.build(), str(directory)).writer()
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            if language == "English":
                writer.add_json(line)
            else:
                record = json.loads(line)
                writer.add_document(
                    tantivy.Document(doc_id=record["doc_id"], text=" ".join(rjieba.cut(record["text"])))
                )
    writer.commit()
    writer.wait_merging_threads()


def run(size: str, scratch: Path) -> Iterator[Comparison]:
    target = scratch / "index"

    def clear() -> None:
        shutil.rmtree(target, ignore_errors=True)

    for language, count in COUNTS[size].items():
        ours(write_documents(scratch / "warm.jsonl", language, 1_000), scratch / f"warm-{language}")
        path = write_documents(scratch / "documents.jsonl", language, count)
        seconds = timed(partial(ours, path, target), before=clear)
        work = f"Index {count:,} {language} documents"
        peer = timed(partial(_tantivy, path, target, language), before=clear)
        yield Comparison(work, seconds, "Tantivy", peer, 0.5)
        yield Comparison(work, seconds, "Xapian TermGenerator", xapian("xapian_index.py", path, scratch / "xapian"), 5)
