"""A document as the page shows it."""

from typing import Any

import regex

from ...engine import NotFound
from ...engine.store import Store
from ...engine.text.analysis import Analyzer, analyzer
from ...engine.text.catalogue import current_documents
from .searching import title_from

_RUN = regex.compile(r"\p{Han}+|(?:(?!\p{Han})[\p{L}\p{N}\p{M}\u00ad])+")


def document(store: Store, collection: str, doc_id: str, query: str) -> dict[str, Any]:
    [found] = current_documents(store, collection, [doc_id], None).to_dicts()
    if found["title"] is None and found["text"] is None:
        raise NotFound("There is no such document.")
    language = analyzer(store.documents.state(collection).language())
    title = found["title"] or title_from(found["text"], doc_id)
    return {"title": title, "parts": parts_of(found["text"] or "", query, language)}


def parts_of(text: str, query: str, language: Analyzer) -> list[str]:
    """The text in pieces, of which every second is a query term. The page gets no markup, and so trusts none."""
    wanted = set(language.terms(language.words(query)))
    words = {run: language.words(run) for run in set(_RUN.findall(text))}
    distinct = list({word for found in words.values() for word in found})
    matching = {word for word, term in zip(distinct, language.terms(distinct), strict=True) if term in wanted}
    cuts = [0]
    for run in _RUN.finditer(text):
        found = words[run[0]]
        if matching.isdisjoint(found):
            continue
        if not all(word in run[0] for word in found):
            cuts += run.span()
            continue
        # A run of Chinese holds many words.
        end = run.start()
        for word in found:
            start = text.index(word, end)
            end = start + len(word)
            cuts += (start, end) if word in matching else ()
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
