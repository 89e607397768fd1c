"""Files of documents, as batches of `document` records."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from ...engine.intake.append import DEFAULT_STUDY
from ...engine.intake.batch import Batch, Table
from ...engine.notes import note
from ...engine.tables import flattened
from ...schemas import RECORDS
from ..files.reading.lines import BLOCK_BYTES, MAX_RECORD, blocks, decoded, too_long
from ..files.reading.opening import listed, open_sources
from ..files.reading.rows import Rows
from ..files.reading.sources import Settings, Source, UnknownLayout
from ..files.reading.tables import read_table
from .columns import DOC_ID, TEXT, TITLE, first_named, named
from .tagged import entries, is_smart, opening, plain, smart_records, taken_out

MAX_TITLE = 150
_TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", "")
_DOC, _DOCNO = opening("doc"), opening("docno")
# A test collection's folder also holds its topics, whose ids are often those of documents.
_COMPANION = re.compile(r"(?i)(^|/)(qrels/[^/]*|(queries|topics|query)\.[^/]*|[^/]*(qrel|\.qry|\.rel\b)[^/]*)$")

Found = tuple[int, str | None, str | None, str | None]
"""A document's line, id, title and text."""


@dataclass(frozen=True)
class Fields:
    """The columns that the user named."""

    doc_id: str | None = None
    title: str | None = None
    text: tuple[str, ...] = ()


class DocumentFiles:
    """Our own records go to the collection that they name, or else their study's. `collection` overrides that."""

    def __init__(self, files: Any, collection: str | None, fields: Fields, settings: Settings) -> None:
        self._files, self._collection, self._fields, self._settings = listed(files), collection, fields, settings
        self.collections: set[str] = set()
        """Those that the batches so far were sent to."""
        self._text_files: dict[str, str] = {}
        """For each id that a text file's name gave, the first such file."""
        self._namesakes: list[str] = []

    def batches(self) -> Iterator[Batch]:
        skipped: list[str] = []
        yield from self._gathered("text files", self._texts_and_batches(skipped))
        if skipped:
            note(f"{len(skipped):,} file(s) do not hold documents, and were skipped: {', '.join(skipped[:5])}.")
        if namesakes := self._namesakes:
            note(
                f"{len(namesakes):,} text file(s) have the name of an earlier one, so their whole path is their id: "
                f"{', '.join(namesakes[:5])}."
            )

    def _texts_and_batches(self, skipped: list[str]) -> Iterator[Found | Batch]:
        for given in self._files:
            for source in open_sources([given], self._settings):
                within = source.name.removeprefix(f"{PurePosixPath(str(given))}/") if not source.named else None
                try:
                    if within and _COMPANION.search(within):
                        raise UnknownLayout
                    yield from self._read(source, within or source.file_name)
                except UnknownLayout:
                    if source.named:
                        raise
                    skipped.append(source.name)

    def _read(self, source: Source, name: str) -> Iterator[Found | Batch]:
        suffix = PurePosixPath(source.file_name).suffix.lower()
        if is_smart(source):
            yield from self._gathered(source.name, _smart(source))
        elif source.kind not in ("json", "jsonl") and _DOC.search(source.head) and _DOCNO.search(source.head):
            yield from self._gathered(source.name, _trec(source))
        elif suffix in _TEXT_SUFFIXES and source.kind in ("csv", "xml") and not self._has_header(source):
            yield _text_file(source, self._id_of(source, name))
        elif suffix == ".tsv" and re.match(r"[^\t\n]*[0-9][^\t\n]*\t[^\t\n]*(\n|$)", source.head):
            yield from self._gathered(source.name, _id_and_text(source))
        else:
            for rows in read_table(source, self._is_expected):
                yield from rows.rejected(source)
                if rows.frame.height:
                    yield self._table(source, rows)

    def _id_of(self, source: Source, name: str) -> str:
        """Files of one name in different folders are different documents, and neither may replace the other."""
        doc_id = re.sub(r"(?i)\.txt$", "", name)
        if self._text_files.setdefault(doc_id, source.name) == source.name:
            return doc_id
        self._namesakes.append(source.name)
        return source.name

    def _is_expected(self, column: str) -> bool:
        fields = self._fields
        return bool(named([column], filter(None, (*DOC_ID, *TITLE, *TEXT, fields.doc_id, fields.title, *fields.text))))

    def _has_header(self, source: Source) -> bool:
        cells = re.split(r"[,;\t|]", source.head.lstrip().partition("\n")[0], maxsplit=100)
        return bool(named(cells, [self._fields.doc_id] if self._fields.doc_id else DOC_ID)) and len(cells) > 1

    def _gathered(self, origin: str, items: Iterable[Found | Batch]) -> Iterator[Batch]:
        """Single documents in batches of bounded size."""
        held: list[Found] = []
        size = 0
        for item in items:
            if not isinstance(item, tuple):
                yield item
                continue
            held.append(item)
            size += 200 + len(item[3] or "")
            if size > BLOCK_BYTES:
                yield self._batch(origin, held)
                held, size = [], 0
        if held:
            yield self._batch(origin, held)

    def _batch(self, origin: str, found: list[Found]) -> Table:
        schema = {"line": pl.Int64, "doc_id": pl.String, "title": pl.String, "text": pl.String}
        frame = pl.DataFrame(found, schema, orient="row")
        return self._as_documents(frame.drop("line"), origin, frame["line"])

    def _as_documents(self, frame: pl.DataFrame, origin: str, lines: pl.Series) -> Table:
        return self._sent(frame.with_columns(type=pl.lit("document")), origin, lines)

    def _sent(self, records: pl.DataFrame, origin: str, lines: pl.Series) -> Table:
        own = (pl.col(name).cast(pl.String) for name in ("collection", "study") if name in records.columns)
        collection = pl.coalesce(pl.lit(self._collection, pl.String), *own, pl.lit(DEFAULT_STUDY))
        records = records.with_columns(collection=collection)
        self.collections.update(records["collection"].unique())
        return Table(records, origin, lines)

    def _table(self, source: Source, rows: Rows) -> Table:
        frame, fields = rows.frame, self._fields
        types = set(_as_text(frame["type"]).unique()) if "type" in frame.columns else set()
        if types & set(RECORDS) and any(
            frame[name].count() for name in named(frame.columns, ("session_id", "client_id"))
        ):
            raise UnknownLayout(f"{source.name}: holds the events of sessions. Add it with `ostensive import`.")
        usual = (
            set(named(frame.columns, (*DOC_ID, *TITLE, *TEXT))) <= {"doc_id", "title", "text"} and fields == Fields()
        )
        if usual and "document" in types and types <= {"document", "collection"}:
            return self._sent(frame, source.name, pl.Series(rows.lines))
        doc_id = _column(source, frame, fields.doc_id, DOC_ID)
        title = _column(source, frame, fields.title, TITLE)
        texts = [_column(source, frame, name, ()) for name in fields.text] or named(frame.columns, TEXT)
        if doc_id is None or not (title or texts):
            what, option = ("id", "--id-field") if doc_id is None else ("text", "--text-field")
            raise UnknownLayout(
                f"{source.name}: has no column that looks like a document's {what}. Name one with {option}. "
                f"The columns are: {', '.join(frame.columns[:30])}."
            )
        columns = [frame[doc_id].alias("doc_id"), *([_as_text(frame[title]).alias("title")] if title else [])]
        if texts:
            parts = [pl.lit(_as_text(frame[name])) for name in texts if name]
            columns.append(pl.select(text=pl.concat_str(parts, separator="\n\n", ignore_nulls=True)).to_series())
        return self._as_documents(pl.DataFrame(columns), source.name, pl.Series(rows.lines))


def _column(source: Source, frame: pl.DataFrame, given: str | None, usual: tuple[str, ...]) -> str | None:
    found = given if given in frame.columns else first_named(frame.columns, [given] if given else usual)
    if given and not found:
        raise UnknownLayout(
            f"{source.name}: has no column {given!r}. The columns are: {', '.join(frame.columns[:30])}."
        )
    return found


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List(pl.String):
        return cells.list.join("\n\n")
    return flattened(cells.to_frame("cells")).to_series().cast(pl.String, strict=False)


def _smart(source: Source) -> Iterator[Found]:
    for line, name, fields in smart_records(source):
        yield line, name, fields.get("T"), " ".join(filter(None, map(fields.get, "WK")))


def _trec(source: Source) -> Iterator[Found]:
    for line, text in entries(source, _DOC):
        doc_id, text = taken_out(text, "docno")
        title, text = taken_out(text, "title|headline|head|hl|ti")
        bodies = [re.split(r"(?i)</text\s*>", part, maxsplit=1)[0] for part in opening("text").split(text)[1:]]
        yield line, plain(doc_id), plain(title), plain(" ".join(bodies) if bodies else taken_out(text, "dochdr")[1])


def _id_and_text(source: Source) -> Iterator[Found]:
    for first, data in blocks(source):
        for line, row in enumerate(decoded(source, data, first).split("\n"), first):
            if row.strip():
                doc_id, tab, text = row.partition("\t")
                yield line, doc_id.strip() if tab else None, None, (text if tab else row).strip()


def _text_file(source: Source, doc_id: str) -> Found:
    text = ""
    for line, data in blocks(source):
        text += decoded(source, data, line)
        if len(text) > MAX_RECORD:
            raise too_long(source, "the text", 1)
    first, gap, rest = text.replace("\r\n", "\n").strip().partition("\n\n")
    is_title = gap and len(first) <= MAX_TITLE and "\n" not in first
    title, body = (first.lstrip("# ").strip(), rest.strip()) if is_title else (None, first + gap + rest)
    return 1, doc_id, title, body
