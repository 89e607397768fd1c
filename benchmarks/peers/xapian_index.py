"""xapian_index.py DOCUMENTS DATABASE: seconds to index JSON Lines with TermGenerator and commit, keeping the text."""

import json
import sys
import time

import xapian

started = time.perf_counter()
database, generator = xapian.WritableDatabase(sys.argv[2], xapian.DB_CREATE_OR_OVERWRITE), xapian.TermGenerator()
generator.set_stemmer(xapian.Stem("english"))
generator.set_stemming_strategy(generator.STEM_ALL)
generator.set_flags(generator.FLAG_CJK_NGRAM)
with open(sys.argv[1], encoding="utf-8") as lines:
    for line in lines:
        document = xapian.Document()
        generator.set_document(document)
        generator.index_text_without_positions(json.loads(line)["text"])
        document.set_data(line)
        database.add_document(document)
database.close()
print(time.perf_counter() - started)
