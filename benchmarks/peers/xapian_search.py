"""xapian_search.py DOCUMENTS SEARCHES DATABASE: mean seconds for a search of ten results, plain and with feedback.

DOCUMENTS has a title, a tab and a text on each line. SEARCHES is JSON: each query, with its relevant lines from 0.
"""

import json
import sys
import time

import xapian
from xapian_documents import index_titled

documents, searches, path = sys.argv[1:]
with open(documents, encoding="utf-8") as lines:
    index_titled(lines, path)
enquire = xapian.Enquire(xapian.Database(path))


def search(text: str, rows: list[int]) -> list[bytes]:
    query, marked = xapian.Query(xapian.Query.OP_OR, text.split()), xapian.RSet()
    enquire.set_query(query)
    if rows:
        for row in rows:
            marked.add_document(row + 1)
        added = [xapian.Query(item.term) for item in enquire.get_eset(10, marked)]
        enquire.set_query(xapian.Query(xapian.Query.OP_OR, [query, *added]))
    return [hit.document.get_data() for hit in enquire.get_mset(0, 10, 0, marked)]


with open(searches) as file:
    asked = json.load(file)
seconds = {}
for kind in ("plain", "feedback") * 2:  # The first pass warms the page cache.
    started = time.perf_counter()
    for text, rows in asked:
        search(text, rows if kind == "feedback" else [])
    seconds[kind] = (time.perf_counter() - started) / len(asked)
print(json.dumps(seconds))
