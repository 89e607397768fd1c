"""A first mapping, guessed from a sample of rows. It is only ever shown, for a person to check."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ....engine.errors import OstensiveError
from ....schemas.columns import rules
from ..reading.objects import objects
from ..reading.paths import leaves, one_for_each
from ..reading.rows import bare
from ..reading.sources import Source, UnknownLayout
from ..reading.tables import as_text, read_table
from .guesses import KIND_COLUMNS, NAMES, TYPE_WORDS

SAMPLE = 5_000
MAX_FILES = 20
MAX_KINDS = 40
Row = dict[str, str]


def draft(sources: Iterable[Source]) -> str:
    """From the first file that has rows, and the files after it that are laid out alike."""
    rows: list[Row] = []
    nested, failure = None, None
    for source in islice(sources, MAX_FILES):
        try:
            found, within = _sample(source)
        except OstensiveError as error:
            failure = failure or error
            continue
        if found and (not rows or found[0].keys() <= set(_columns(rows))) and (source.named or len(found[0]) > 2):
            rows, nested = rows + found, within
    if not rows:
        raise failure or UnknownLayout("There are no rows to draft a mapping from.")
    return "\n".join(_lines(rows, nested))


def _sample(source: Source) -> tuple[list[Row], str | None]:
    nested = None
    if source.kind in ("json", "jsonl"):
        values = [value for _, value in islice(objects(source), SAMPLE) if isinstance(value, dict)]
        # Objects with no time of their own, such as sessions, may hold a list of the real rows.
        if values and not _guess("timestamp", [path for path, _ in leaves(values[0])]):
            lists = (key for key, items in values[0].items() if isinstance(items, list) and items)
            if nested := next((key for key in lists if isinstance(values[0][key][0], dict)), None):
                values = list(islice((row for value in values for row in one_for_each(value, nested)), SAMPLE))
    else:
        first = next(read_table(source), None)
        values = first.frame.head(SAMPLE).to_dicts() if first else []
    texts = ({path: as_text(cell) for path, cell in leaves(value)} for value in values)
    return [{path: text for path, text in row.items() if text} for row in texts], nested


def _columns(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _guess(field: str, columns: list[str]) -> str | None:
    endings = [(bare(column.rpartition(".")[2]), bare(column), column) for column in columns]
    return next((column for name in NAMES.get(field, ()) for *bared, column in endings if name in bared), None)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable()).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _lines(rows: list[Row], nested: str | None) -> Iterator[str]:
    columns = _columns(rows)
    yield "# A draft: every line is a guess. The columns, each with an example, are:"
    for name in columns[:100]:
        yield f"#   {_key(name)} = {_quoted(next(row[name] for row in rows if name in row)[:50])}"
    if nested:
        yield f"\n[read]\nrows = {_quoted(nested)}"
    shared = {field: _guess(field, columns) for field in ("session_id", "user_id", "condition", "task", "timestamp")}
    cut = not shared["session_id"] and shared["user_id"] and shared["timestamp"]
    yield "\n[fields]"
    for field, column in shared.items():
        if column:
            yield f"{field} = {_quoted(column)}"
        elif field == "session_id" and not cut:
            yield 'session_id = ""  # Name the column that tells sessions apart.'
        elif field == "timestamp":
            yield '# timestamp = ""  # Without one, events are in the order of their rows.'
    if cut:
        yield "\n[sessions]\ngap_minutes = 30"
    rest = [name for name in columns if name not in shared.values()]
    kind = next(
        (name for wanted in KIND_COLUMNS for name in rest if wanted in (bare(name), bare(name.rpartition(".")[2]))),
        None,
    )
    yield from _by_kind(rows, kind, rest) if kind else _by_columns(rows, rest)


def _event(type_: str, rows: list[Row], columns: list[str], *first: str) -> list[str] | None:
    """None unless the rows have what this type of record needs."""
    lines = ["\n[[event]]", *first, f'type = "{type_}"']
    for field, rule in rules()[type_].items():
        column = None if field in rules()["session_started"] else _guess(field, columns)
        cells = [row[column] for row in rows if column in row]
        if column and field == "results" and not cells[0].startswith("["):
            mark = next((mark for mark in ",;|" if mark in cells[0]), " ")
            lines.append(f'results = {{ column = {_quoted(column)}, split = "{mark}" }}')
        elif column and field == "rank" and "0" in cells:
            lines.append(f"rank = {{ column = {_quoted(column)}, counts_from = 0 }}")
        elif column and field == "dwell_ms" and not bare(column).endswith("ms"):
            lines.append(f"dwell_ms = {{ column = {_quoted(column)}, multiply = 1000 }}  # If it is in seconds.")
        elif column and field == "grade":
            lines += _grades(column, cells)
        elif column:
            lines.append(f"{field} = {_quoted(column)}")
        elif field == "item":
            lines.append('item = { value = "satisfaction" }')
        elif rule.required and field != "timestamp":
            return None
    return lines


def _grades(column: str, cells: list[str]) -> list[str]:
    if numbers := _numbers(cells):
        lowest = min(*numbers, 1 if max(numbers) > 1 else 0)
        scale = [f"min_grade = {lowest:g}  # Means not relevant.", f"max_grade = {max(*numbers, lowest + 1):g}"]
        return [f"grade = {_quoted(column)}", *scale]
    labels = list(dict.fromkeys(cells))[:MAX_KINDS]
    table = ", ".join(f'{_key(label)} = "?"' for label in labels)
    return [
        f"grade = {{ column = {_quoted(column)}, map = {{ {table} }} }}  # Give each a grade; 0 is not relevant.",
        f"max_grade = {max(len(labels) - 1, 1)}",
    ]


def _numbers(cells: list[str]) -> list[float]:
    with suppress(ValueError):
        return [number for cell in cells if abs(number := float(cell.replace(",", "."))) < 1e15]
    return []


def _by_kind(rows: list[Row], kind: str, rest: list[str]) -> Iterator[str]:
    for label, _ in Counter(row[kind] for row in rows if kind in row).most_common(MAX_KINDS):
        own = [row for row in rows if row.get(kind) == label]
        columns = [name for name in _columns(own) if name in rest and name != kind]
        when = f"when = {{ {_key(kind)} = {_quoted(label)} }}"
        types = (type_ for type_, words in TYPE_WORDS if re.search(words, bare(label)))
        yield from next(filter(None, (_event(type_, own, columns, when) for type_ in types)), [])
    yield "\n# The other rows are kept and counted.\n[[event]]\notherwise = true"
    yield f"when = {{ {_key(kind)} = {{ present = true }} }}"
    yield f'type = "custom"\nname = {_quoted(kind)}'


def _by_columns(rows: list[Row], rest: list[str]) -> Iterator[str]:
    lines: list[str] = []
    if text := _guess("text", rest):
        lines += _event("query", rows, rest, f"on_change = {_quoted(text)}") or []
    for type_, field in (("click", "doc_id"), ("judgement", "grade")):
        if column := _guess(field, rest):
            lines += _event(type_, rows, rest, f"when = {{ {_key(column)} = {{ present = true }} }}") or []
    scales = [name for name in rest if all(re.fullmatch(r"[0-9]|10", row.get(name, "0")) for row in rows)]
    if not _guess("doc_id", rest) and (items := [name for name in scales if not bare(name).endswith("id")]):
        lines += ["\n[[event]]", 'type = "rating"', f"items = [{', '.join(map(_quoted, items))}]"]
    yield from lines or ["\n[[event]]", 'type = "custom"', 'name = { value = "row" }']
