"""Thesaurus files: Solr's synonyms, or a table of relations."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from ...engine.text.thesaurus import ENTRY_SCHEMA
from ..files.reading.rows import bare
from ..files.reading.sources import Source
from .listings import complete, is_table, lines_of, read_listing, table_of

_RELATIONS = {
    **dict.fromkeys(("synonym", "synonyms", "syn", "use", "uf", "usedfor"), ("synonym", "synonym")),
    **dict.fromkeys(("broader", "broaderterm", "bt"), ("broader", "narrower")),
    **dict.fromkeys(("narrower", "narrowerterm", "nt"), ("narrower", "broader")),
    **dict.fromkeys(("related", "relatedterm", "rt"), ("related", "related")),
}
"""Each spelling's relation, and its inverse."""
_COLUMNS = {"term": ("term", "word"), "relation": ("relation",), "related": ("related_term", "target")}
_COLUMNS |= {
    relation: (*_COLUMNS.get(relation, ()), *(name for name in _RELATIONS if _RELATIONS[name][0] == relation))
    for relation, _ in _RELATIONS.values()
}
_PHRASE = re.compile(r"(?:\\.|[^,，\\])+")

Entry = tuple[int, list[str], str, list[str]]


def read_thesaurus(file: Any, encoding: str | None = None) -> pl.DataFrame:
    return read_listing(file, encoding, "entries", _entries)


def _entries(source: Source) -> pl.DataFrame:
    if not is_table(source, _COLUMNS):
        found = _solr(source)
    elif (rows := table_of(source, _COLUMNS, optional=tuple(_COLUMNS)[1:]))["relation"].count():
        named = ("term", "relation", "related")
        found = _both_ways(source, complete(source, rows, named).select("line", *named))
    else:
        cells = complete(source, rows, ("term",)).unpivot(index=["line", "term"]).drop_nulls()
        found = _both_ways(source, cells.sort("line", maintain_order=True))
    return pl.DataFrame(list(found), {"line": pl.Int64, **ENTRY_SCHEMA}, orient="row")


def _both_ways(source: Source, rows: pl.DataFrame) -> Iterator[Entry]:
    for line, term, relation, cell in rows.iter_rows():
        if bare(relation) not in _RELATIONS:
            raise source.error(
                f"the relation should be synonym, broader, narrower or related, not {relation[:50]!r}.", line
            )
        name, inverse = _RELATIONS[bare(relation)]
        related = [each for part in re.split(r'[;|,"\[\]]', cell) if (each := part.strip())]
        if name == "synonym":
            yield line, [term, *related], name, [term, *related]
        else:
            yield line, [term], name, related
            yield line, related, inverse, [term]


def _solr(source: Source) -> Iterator[Entry]:
    for line, text in lines_of(source).iter_rows():
        sides = [
            [phrase for part in _PHRASE.findall(side) if (phrase := re.sub(r"\\(.)", r"\1", part).strip())]
            for side in re.split(r"(?<!\\)=>", text)
        ]
        if len(sides) > 2 or not all(sides) or (len(sides) == 1 and len(sides[0]) == 1 and re.search("[\t;]", text)):
            raise source.error(f"expected `a, b, c` or `a, b => c`, but found {text[:80]!r}.", line)
        yield line, sides[0], "replacement" if len(sides) == 2 else "synonym", sides[-1]
