"""How the scripts beside this one give documents to Xapian, outside what they time."""

from collections import Counter
from collections.abc import Iterable

import xapian


def from_terms(terms: Iterable[str]) -> xapian.Document:
    document = xapian.Document()
    for term, count in Counter(terms).items():
        document.add_term(term, count)
    return document


def index_titled(lines: Iterable[str], path: str) -> None:
    """Make a database of lines that each have a title, a tab and a text. It keeps the titles."""
    writable, generator = xapian.WritableDatabase(path, xapian.DB_CREATE | xapian.DB_NO_SYNC), xapian.TermGenerator()
    for line in lines:
        document = xapian.Document()
        generator.set_document(document)
        generator.index_text_without_positions(line)
        document.set_data(line.partition("\t")[0])
        writable.add_document(document)
    writable.close()
