"""xapian_feedback.py COLLECTION: relevant documents shown in each of three rounds by Xapian's feedback loop.

COLLECTION is JSON with `documents` (`text`, `terms`) and `topics` (`text`, `terms`, `relevant`: places in `documents`).
Prints, for each set-up, a list of three counts for each topic.
"""

import json
import sys

import xapian
from xapian_documents import from_terms

ROUNDS, PAGE, TERMS = 3, 10, 10


def from_text(text: str) -> xapian.Document:
    generator, document = xapian.TermGenerator(), xapian.Document()
    generator.set_stemmer(xapian.Stem("english"))
    generator.set_stemming_strategy(generator.STEM_ALL)
    generator.set_document(document)
    generator.index_text_without_positions(text)
    return document


def session(
    database: xapian.Database, asked: xapian.Document, relevant: set[int], scheme: str, weighting: xapian.Weight
) -> list[int]:
    enquire = xapian.Enquire(database)
    enquire.set_expansion_scheme(scheme)
    enquire.set_weighting_scheme(weighting)
    first = xapian.Query(xapian.Query.OP_OR, [xapian.Query(item.term, item.wdf) for item in asked.termlist()])
    marked, seen, found = xapian.RSet(), set(), []
    for _ in range(ROUNDS):
        # The expand set leaves out the terms of the query that is set.
        enquire.set_query(first)
        added = [xapian.Query(item.term) for item in enquire.get_eset(TERMS, marked)]
        enquire.set_query(xapian.Query(xapian.Query.OP_OR, [first, *added]))
        page = [hit.docid for hit in enquire.get_mset(0, len(seen) + PAGE, 0, marked) if hit.docid not in seen][:PAGE]
        seen.update(page)
        good = [docid for docid in page if docid - 1 in relevant]
        for docid in good:
            marked.add_document(docid)
        found.append(len(good))
    return found


with open(sys.argv[1], encoding="utf-8") as file:
    collection = json.load(file)
results = {}
for field, analysed, weightings in (
    ("text", from_text, {"its own analysis": xapian.BM25Weight()}),
    (
        "terms",
        from_terms,
        {"our terms": xapian.BM25Weight(), "our terms, k1 and b": xapian.BM25Weight(1.2, 0, 1, 0.75, 0.5)},
    ),
):
    database = xapian.WritableDatabase("", xapian.DB_BACKEND_INMEMORY)
    for document in collection["documents"]:
        database.add_document(analysed(document[field]))
    for name, weighting in weightings.items():
        for scheme in ("trad", "bo1"):
            results[f"Xapian {scheme}, {name}"] = [
                session(database, analysed(topic[field]), set(topic["relevant"]), scheme, weighting)
                for topic in collection["topics"]
            ]
print(json.dumps(results))
