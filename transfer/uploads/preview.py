"""An import up to the point of writing, for a person to look over."""

from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import capfirst

from catalog.models import Collection
from core.errors import Refusal
from transfer.formats.base import KEEP, ImportOptions, Reading
from transfer.importing.changes import Changes, changes_to
from transfer.importing.checking import check, obstacle_among_rows
from transfer.importing.importer import obstacle_in
from transfer.importing.spool import Spool
from transfer.records.kinds import kinds

RECORDS_CHECKED = 100_000  # a page cannot wait for more; a dry run on a worker can
LEAST_A_FILE, RECORDS_SHOWN = 500, 5


@dataclass
class FilePreview:
    reading: Reading
    kind: str = ""
    fields: list[str] = field(default_factory=list)
    # Each record's line, and for each field its value or, if it is a list, its parts.
    rows: list[tuple[int, list[dict[str, Any]]]] = field(default_factory=list)
    bad_rows: list[dict[str, Any]] = field(default_factory=list)

    @property
    def may_miss_tags(self) -> bool:
        """A table of items in which no column is read as tags, and some column is not read at all."""
        held = set(self.reading.columns.values())
        return {"id", KEEP} <= held and "tags" not in held


@dataclass
class Preview:
    files: list[FilePreview]
    obstacle: str = ""
    changes: Changes | None = None
    is_whole: bool = True
    has_clashes: bool = False


def preview(collection: Collection, readings: list[Reading], options: ImportOptions) -> Preview:
    found = Preview([FilePreview(reading) for reading in readings])
    if obstacle := obstacle_in(readings, options):
        correctable = any(
            reading.columns and not reading.records and not reading.asks_for for reading in readings
        )
        found.obstacle = (
            "Say what the columns hold. A table of items needs an id." if correctable else obstacle
        )
    read = [file for file in found.files if file.reading.records]
    most = max(RECORDS_CHECKED // max(len(read), 1), LEAST_A_FILE)
    with closing(Spool()) as spool:
        try:
            checked = check(
                collection, [file.reading for file in read], spool, lambda done, message: None, most
            )
        except Refusal as error:
            found.obstacle = str(error)
            return found
        for number, file in enumerate(read):
            _show_first(file, spool, number)
            file.bad_rows = [row for row in checked.bad.first if row["file"] == str(file.reading.file)]
        found.changes = changes_to(collection, spool) if read else None
    found.is_whole, found.has_clashes = checked.is_whole, bool(checked.clashes.count)
    if checked.bad.count and not options.skip_bad_rows:
        advice = "Some rows are bad. Correct the columns, or tick “Skip bad rows”, or upload a better file."
        found.obstacle = found.obstacle or advice
    found.obstacle = found.obstacle or str(capfirst(obstacle_among_rows(checked, options)))
    return found


def _show_first(file: FilePreview, spool: Spool, number: int) -> None:
    # A table of tags also gives the items that it names, which say less.
    for name in sorted(spool.counts, key=lambda name: (not kinds()[name].columns, name == "item")):
        if first := spool.first(name, number, RECORDS_SHOWN):
            kind = kinds()[name]
            shown = [
                (line, kind.model.model_validate_json(text).model_dump(exclude_unset=True, mode="json"))
                for line, text in first
            ]
            filled = (
                name for _, record in shown for name, value in record.items() if value and name != "extra"
            )
            file.kind, file.fields = kind.plural, list(dict.fromkeys([*kind.required, *filled]))
            file.rows = [(line, [_cell(record.get(name)) for name in file.fields]) for line, record in shown]
            return


def _cell(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        value = [name if inner == 1 else f"{name}: {inner}" for name, inner in value.items()]
    return {"parts": value} if isinstance(value, list) else {"text": "" if value is None else str(value)}
