"""xapian_terms.py STEPS TOP: the terms that Xapian's `get_eset` gives at each step, with each of its two schemes.

STEPS is a JSON list. A step `add`s or replaces documents, as pairs of an id and its terms between spaces, and then asks
about the `relevant` ids, `without` some terms.
"""

import json
import sys

import xapian
from xapian_documents import from_terms


class Without(xapian.ExpandDecider):
    def __init__(self, terms: list[str]) -> None:
        super().__init__()
        self.terms = set(terms)

    def __call__(self, term: bytes) -> bool:
        return term.decode() not in self.terms


database, numbers, answers = xapian.WritableDatabase("", xapian.DB_BACKEND_INMEMORY), {}, []
with open(sys.argv[1], encoding="utf-8") as file:
    steps = json.load(file)
for step in steps:
    for doc_id, text in step["add"]:
        database.replace_document(numbers.setdefault(doc_id, len(numbers) + 1), from_terms(text.split()))
    rset, enquire, answer = xapian.RSet(), xapian.Enquire(database), {}
    for doc_id in step["relevant"]:
        if doc_id in numbers:
            rset.add_document(numbers[doc_id])
    for scheme in ("trad", "bo1"):
        enquire.set_expansion_scheme(scheme)
        found = enquire.get_eset(int(sys.argv[2]), rset, Without(step["without"]))
        answer[scheme] = [(item.term.decode(), item.weight) for item in found]
    answers.append(answer)
print(json.dumps(answers))
