"""One run of `import`: which files, read how, into which study."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine.errors import OstensiveError, unknown
from ..engine.intake.batch import Batch
from ..engine.intake.sources import zone_named
from ..engine.notes import note, progress
from ..engine.results import Summary
from .files import Format, formats
from .files.reading.opening import STANDARD_INPUT, Input, found, listed, opened, sources_in
from .files.reading.sources import KINDS, Settings, Source, UnknownLayout

SHOWN = 10
_TABLE_NAME = re.compile(r"(?i)[^.]*|.*\.(csv|tsv|tab|txt|log|dat)(\.[0-9-]+)?")
_ALIASES = {"ndjson": "jsonl", "xlsx": "spreadsheet", "xls": "spreadsheet", "ods": "spreadsheet"}
_ALIASES |= dict.fromkeys(("xml", "trec", "thuir"), "session-xml")

Append = Callable[[Source, Format, Iterable[Batch], str | None], Summary]
"""Takes one file's batches, and their study."""


def _canonical(name: str | None) -> str | None:
    name = name and _ALIASES.get(name.lower(), name.lower())
    if name and name not in KINDS and name not in formats():
        raise unknown("format", name, [*KINDS, *formats()])
    return name


def kind_named(format: str | None) -> str | None:
    name = _canonical(format)
    return name if name in KINDS else None


class FileImport:
    def __init__(
        self,
        files: Any,
        study: str | None,
        format: str | None,
        mapping: Any,
        timezone: str | None,
        settings: dict[str, str | None],
        avoid: Path,
    ) -> None:
        self.timezone = timezone
        self._files, self._study, self._avoid = listed(files), study, avoid
        self._format = formats().get(_canonical(format) or "")
        self._mapped = None
        given = {name: value for name, value in (settings | {"kind": kind_named(format)}).items() if value}
        zone = zone_named(timezone)
        if mapping is not None:
            from .files.mapping.applying import Mapped
            from .files.mapping.loading import load_mapping

            loaded = load_mapping(mapping)
            self._mapped, self._study = Mapped(loaded, zone), study or loaded.study
            self._format = Format("mapping", lambda _: True, self._mapped.read)
            given = {"kind": loaded.read.format, **loaded.read.model_dump(include={*settings, "delimiter"})} | given
        self._settings = Settings(**given)
        self._left_out: Counter[str] = Counter()
        self._studies: set[str] = set()

    def run(self, append: Append) -> Summary:
        """A file that cannot be read does not keep out the others."""
        summary, failures, skipped, read = Summary(), [], [], 0
        with found(self._files, self._avoid) as inputs:
            if self._mapped:
                self._mapped.find_sessions(source for source, _ in self._sources(inputs, []))
            with progress("Importing", sum(each.size for each in inputs), "B") as advance:
                for source, moved in self._sources(inputs, failures, advance):
                    try:
                        summary.include(self._import(source, moved, append))
                        read += 1
                    except UnknownLayout as error:
                        (failures if source.named else skipped).append(error)
                        if not (self._mapped or read) and len(failures) + len(skipped) == 1:
                            error.draft = _draft(source)
                    except OstensiveError as error:
                        failures.append(error)
        if skipped and (read or failures):
            note("\n".join([f"Skipped {len(skipped):,} of the files found:", *_listed(skipped, "  ")]))
        if failures or not read:
            raise _failure(failures or skipped, summary, read)
        self._conclude(summary)
        return summary

    def _sources(
        self, inputs: list[Input], failures: list[OstensiveError], advance: Callable[[int], Any] = lambda _: None
    ) -> Iterator[tuple[Source, Callable[[], None]]]:
        """Each source, with a function that moves the progress bar to where its file has been read."""
        for given in inputs:
            reached = 0
            try:
                with opened(given) as file:

                    def moved(file: Any = file) -> None:
                        nonlocal reached
                        advance(max(0, file.tell() - reached))
                        reached = max(reached, file.tell())

                    yield from ((source, moved) for source in sources_in(given, file, self._settings))
            except OstensiveError as error:
                failures.append(error)
            except OSError as error:
                failures.append(OstensiveError(f"{given.name}: {error.strerror or error}."))

    def _import(self, source: Source, moved: Callable[[], None], append: Append) -> Summary:
        if not source.head.strip() and len(source.first_bytes) < 10_000:
            note(f"{source.name} is empty.")
            return Summary()
        # Any text passes for CSV, so within a folder the name has to agree.
        only_text = source.kind == "csv" and not self._settings.kind
        if only_text and not source.named and not _TABLE_NAME.fullmatch(source.file_name):
            raise UnknownLayout(f"{source.name}: is not named like a log. If it is one, name it on its own.")
        format = self._format or next((each for each in formats().values() if each.recognises(source)), None)
        if format is None:
            raise UnknownLayout(f"{source.name}: {_why_unknown(source)}")
        study = self._study or (_study_named_after(self._files) if format.foreign else None)

        summary = append(source, format, _watched(format.read(source), moved), study)
        self._left_out += source.left_out
        if study and not self._study:
            self._studies.add(study)
        return summary

    def _conclude(self, summary: Summary) -> None:
        if self._mapped:
            self._mapped.finish()
        if self._left_out or self._mapped:
            summary["left_out"] = self._left_out.total()
        if self._left_out:
            reasons = [f"{count:,}: {reason}" for reason, count in self._left_out.most_common()]
            note("\n".join(["Rows that gave no record:", *_listed(reasons, "  ")]))
        for study in self._studies:
            note(f"The study is named {study!r}. --study gives it another name.")


def _watched(batches: Iterable[Batch], moved: Callable[[], None]) -> Iterator[Batch]:
    begun = False
    try:
        for batch in batches:
            begun = True
            moved()
            yield batch
    except OstensiveError as error:
        if not begun:
            raise
        raise OstensiveError(f"{error} Records before that may be in; a second import adds only the rest.") from None


def _why_unknown(source: Source) -> str:
    if source.first_bytes[257:262] == b"ustar":
        return "is a tar archive. Unpack it, and import the folder."
    others = ", ".join(name for name in formats() if name != "records")
    if source.kind in KINDS:
        return f"none of its first records has a `type` of Ostensive's, and it is in no other known format ({others})."
    return f"is not a table, JSON or another known format ({others})."


def _listed(items: list[Any], indent: str = "", shown: int = SHOWN) -> list[str]:
    more = [f"... and {len(items) - shown:,} more."] if len(items) > shown else []
    return [f"{indent}{item}" for item in [*items[:shown], *more]]


def _draft(source: Source) -> str | None:
    from .files.mapping.drafting import draft

    with suppress(OstensiveError):
        return draft([source])


def _failure(errors: list[OstensiveError], summary: Summary, read: int) -> OstensiveError:
    layouts = errors and all(isinstance(error, UnknownLayout) for error in errors)
    lines = _listed(errors, shown=3 if layouts else SHOWN) or ["There are no files there to import."]
    if read:
        counts = ", ".join(f"{name} {count:,}" for name, count in summary.items())
        lines.append(f"The other files were read: {counts}. Importing them again adds nothing.")
    offered = next(filter(None, (getattr(error, "draft", None) for error in errors)), None)
    if offered:
        lines.append("A mapping can read it. `ostensive draft-mapping FILE > mapping.toml` saves the draft below.")
        lines += ["Correct it, then try `ostensive import FILE --mapping mapping.toml --dry-run`.", "", offered]
    failure = (UnknownLayout if layouts else OstensiveError)("\n".join(lines))
    if isinstance(failure, UnknownLayout):
        failure.draft = offered
    return failure


def _study_named_after(files: list[Any]) -> str | None:
    """The one file or folder that was named, or else the folder that holds them all."""
    names = [str(getattr(each, "name", "-") if hasattr(each, "read") else each) for each in files]
    paths = [
        os.path.abspath(os.path.expanduser(name)) for name in names if name not in ("-", "<stdin>", STANDARD_INPUT)
    ]
    if not paths:
        return None
    path = Path(os.path.commonpath(paths))
    while re.search(r"[*?[]", path.name) and not path.exists():
        path = path.parent
    name = path.name if path.is_dir() else Path(re.sub(r"(?i)\.(gz|bz2|xz)$", "", path.name)).stem
    return name.encode(errors="replace").decode() or None
