"""xapian_eset.py DOCUMENTS SETS DATABASE [trad|bo1]: seconds for one `get_eset` of 20 terms, on an index on disk.

DOCUMENTS has one text to a line. SETS is JSON: lists of relevant documents, as line numbers from 0.
"""

import json
import os
import statistics
import sys
import time

import xapian
from xapian_documents import from_terms

documents, sets, path, *scheme = sys.argv[1:]
if not os.path.exists(path):
    writable = xapian.WritableDatabase(path, xapian.DB_CREATE)
    with open(documents, encoding="utf-8") as lines:
        for line in lines:
            writable.add_document(from_terms(line.split()))
    writable.close()

enquire = xapian.Enquire(xapian.Database(path))
enquire.set_expansion_scheme(scheme[0] if scheme else "trad")
with open(sets) as file:
    relevant = json.load(file)
for _ in range(2):  # The first pass warms the page cache.
    times = []
    for rows in relevant:
        started = time.perf_counter()
        rset = xapian.RSet()
        for row in rows:
            rset.add_document(row + 1)
        terms = [item.term for item in enquire.get_eset(20, rset)]
        times.append(time.perf_counter() - started)
print(json.dumps({"mean": statistics.mean(times), "median": statistics.median(times)}))
