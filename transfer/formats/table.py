"""A table of any kind of record: CSV, TSV or a sheet."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from core.errors import listed
from transfer.formats.base import ImportOptions, Reading, Records
from transfer.formats.cells import NEVER_SPLIT, parser, separator_of
from transfer.formats.columns import LISTS, Match, Matcher
from transfer.reading.files import File
from transfer.reading.tables import FileTable, find_table
from transfer.reading.text import Fault
from transfer.records.kinds import Kind, kinds

Parsers = list[tuple[int, str, Callable[[str], Any]]]


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    return (read(file, options) for file in files)


def read(file: File, options: ImportOptions) -> Reading:
    matcher = Matcher(options.columns_of(file))
    table = find_table(file, lambda header: len(matcher.best(header).used))
    if table is None:
        return Reading(file, "it is empty")
    names = [name.strip() or f"column {at + 1}" for at, name in enumerate(table.header)]
    match = matcher.best(names)
    reading = Reading(file, f"a table of {match.kind.plural} ({table})")
    top = [cells for _, cells in islice(table.rows(), 3) if not isinstance(cells, Fault)]
    for at, name in enumerate(names):
        reading.columns.setdefault(name, match.used.get(at, ""))
        reading.examples.setdefault(name, [cells[at] for cells in top])
    unused = [name for at, name in enumerate(names) if at not in match.used and table.header[at].strip()]
    fault = match.fault(names)
    if not fault and unused and len(match.used) == 1 and not matcher.corrections:
        fault = f"it has ids, but none of its other columns, {listed(unused)}, is known"
    if fault:
        remedy = "Rename the columns" if match.used else "Add a header that names them"
        reading.summary = f"{fault}. {remedy}, or say what they hold (--column)"
        return reading
    if unused:
        reading.notes.append(f"Columns not read: {listed(unused)}.")
    reading.records = partial(_records, table, match, options, reading.notes)
    return reading


def list_separator(table: FileTable, at: int, options: ImportOptions) -> str:
    if given := options.separator_of(table.file):
        return given
    rows = islice(table.rows(), options.rows_searched)
    cells = ((line, cells[at]) for line, cells in rows if not isinstance(cells, Fault))
    return separator_of(f"{table.file}, column “{table.header[at]}”", cells)


def _records(table: FileTable, match: Match, options: ImportOptions, notes: list[str]) -> Records:
    def parsers(kind: Kind, fields: dict[int, str]) -> Parsers:
        found = []
        for at, field in fields.items():
            mark = list_separator(table, at, options) if field in LISTS else NEVER_SPLIT
            if mark != NEVER_SPLIT:
                notes.append(f"“{table.header[at].strip()}” is split at “{mark}”.")
            found.append((at, field, parser(kind, field, mark)))
        return found

    kind, last_item = match.kind, None
    own, of_item = parsers(kind, match.fields), parsers(kinds()["item"], match.item_fields)
    for line, cells in table.rows():
        record = cells if isinstance(cells, Fault) else _record(table, cells, own)
        if kind.adds_items and isinstance(record, dict) and "item" in record:
            item = _record(table, list(cells), of_item)
            item = item if isinstance(item, Fault) else item | {"id": record["item"]}
            if item != last_item:
                yield line, "item", (last_item := item)
            if len(record) == 1:  # an item that has no tag yet
                continue
        yield line, kind.name, record


def _record(table: FileTable, cells: list[str], parsers: Parsers) -> dict[str, Any] | Fault:
    record: dict[str, Any] = {}
    for at, field, parse in parsers:
        if cells[at].strip():
            try:
                value = parse(cells[at])
            except ValueError as error:
                return Fault(f"{table.header[at].strip()}: {error}")
            if field in record:  # several columns of tags
                value = record[field] + value if field == "tags" else record[field] | value
            record[field] = value
    return record
