"""xapian_crowd.py DOCUMENTS ROUNDS DATABASE: the seconds that each search with feedback waits for its ten titles.

DOCUMENTS has a title, a tab and a text on each line. ROUNDS is JSON: lists of searches that arrive at once, each a
query with its relevant lines from 0. One process for each core answers them. Prints a list of waits for each round.
"""

import json
import multiprocessing
import os
import sys
import time
from functools import cache
from itertools import islice

import xapian
from xapian_documents import index_titled

documents, rounds, path = sys.argv[1:]
CORES = os.cpu_count() or 1


def index(shard: int, first: int, last: int) -> str:
    with open(documents, encoding="utf-8") as lines:
        index_titled(islice(lines, first, last), f"{path}-{shard}")
    return f"{path}-{shard}"


@cache
def enquiry() -> xapian.Enquire:
    return xapian.Enquire(xapian.Database(path))


def search(text: str, rows: list[int], terms: int) -> float:
    enquire, query, marked = enquiry(), xapian.Query(xapian.Query.OP_OR, text.split()), xapian.RSet()
    for row in rows:
        marked.add_document(row + 1)
    enquire.set_query(query)
    added = [xapian.Query(item.term) for item in enquire.get_eset(terms, marked)]
    enquire.set_query(xapian.Query(xapian.Query.OP_OR, [query, *added]))
    titles = [hit.document.get_data() for hit in enquire.get_mset(0, 10, 0, marked)]
    assert len(titles) == 10
    return time.monotonic()


with open(documents, "rb") as file:
    count = sum(1 for _ in file)
with open(rounds) as file, multiprocessing.get_context("fork").Pool(CORES) as pool:
    whole = xapian.Database()
    for shard in pool.starmap(index, [(n, count * n // CORES, count * (n + 1) // CORES) for n in range(CORES)]):
        whole.add_database(xapian.Database(shard))
    whole.compact(path)
    waits = []
    for searches in json.load(file):
        started = time.monotonic()
        waits.append([answered - started for answered in pool.starmap(search, searches, chunksize=1)])
print(json.dumps(waits))
