"""An import from start to end: understand the files, check every record, and only then write."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from typing import Any

from catalog.models import Collection
from catalog.vocabulary.closing import outside_notes
from core.errors import Refusal, listed
from core.progress import Step
from transfer.formats.base import DISCARD, EVERY_FILE, KEEP, ImportOptions, Reading
from transfer.formats.export import MANIFEST
from transfer.formats.registry import LEFT_OUT, understand
from transfer.importing.changes import changes_to
from transfer.importing.checking import check, listing, obstacle_among_rows, storable
from transfer.importing.spool import Spool
from transfer.importing.writing import write
from transfer.reading.files import File
from transfer.reading.json_objects import is_json
from transfer.reading.tables import column_key
from transfer.records.kinds import kinds

CHECKING = 0.3  # its share of the progress bar
FILES_NAMED = 200


def import_files(
    collection: Collection,
    files: Iterable[File],
    options: ImportOptions,
    step: Step = lambda done, message: None,
    by: str = "",
) -> dict[str, Any]:
    """Returns the report. A `Refusal` leaves the collection as it was."""
    with ExitStack() as stack:
        stack.enter_context(_lazy_garbage_collector())
        readings = understand(files, options, stack)
        if obstacle := _misspelt_column(readings, options) or obstacle_in(readings, options):
            raise Refusal(obstacle)
        read = [reading for reading in readings if reading.records]
        spool = stack.enter_context(closing(Spool()))
        share = 0.9 if options.dry_run else CHECKING
        checked = check(collection, read, spool, lambda done, message: step(share * done, message))
        bad = checked.bad
        if obstacle := obstacle_among_rows(checked, options):
            raise Refusal(f"Nothing was imported, as {obstacle}")
        if not spool.counts.total() and not any(reading.file.plain_name.name == MANIFEST for reading in read):
            names = ", ".join(str(reading.file) for reading in read[:10])
            raise Refusal(f"There is nothing to import in {names}.\n{listing(bad.first, bad.count)}".strip())
        if options.dry_run:
            outcome: dict[str, Any] = {"changes": asdict(changes_to(collection, spool)), "counts": []}
        else:
            counts = write(
                collection, spool, lambda done, message: step(share + (1 - share) * done, message), by
            )
            outcome = {"counts": [{"kind": kinds()[name].plural, **asdict(n)} for name, n in counts.items()]}
            outcome["outside_vocabulary"] = outside_notes(collection)
    unread = [reading for reading in readings if not reading.records]
    return outcome | {
        "read": [_described(reading) for reading in read[:FILES_NAMED]],
        "unread": [_described(reading) for reading in unread[:FILES_NAMED]],
        "more_unread": len(unread[FILES_NAMED:]),
        "bad_rows": bad.first,
        "bad_row_count": bad.count,
    }


@contextmanager
def _lazy_garbage_collector() -> Iterator[None]:
    """A batch is thousands of small objects with no cycles, which the collector would keep searching."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def obstacle_in(readings: list[Reading], options: ImportOptions) -> str:
    """A file that was asked for by name must be understood. Of those in a folder, at least one must."""
    unread = [reading for reading in readings if not reading.records]
    if len(unread) < len(readings):
        unread = [reading for reading in unread if reading.file.asked_for and reading.summary != LEFT_OUT]
    if not readings:
        return "There are no files there."
    if not options.sheets and options.left_out is None and (pairs := unrelated_sheets(readings)):
        other, first = pairs[0]
        return (
            f"{other.file} has other columns than sheet {first.file.sheet}, and may be about other things. "
            f"Name the sheets to import (--sheet “{first.file.sheet}”)."
        )
    return "\n".join(f"{reading.file} cannot be imported: {reading.summary}." for reading in unread[:20])


def unrelated_sheets(readings: list[Reading]) -> list[tuple[Reading, Reading]]:
    """Sheets of items, each with its workbook's first, that say the same things under other names."""
    first: dict[object, Reading] = {}
    found = []
    for reading in readings:
        if reading.file.sheet and reading.records and "id" in reading.columns.values():
            main = first.setdefault(reading.file.path, reading)
            ours, theirs = (
                {
                    column_key(name): field
                    for name, field in one.columns.items()
                    if field not in (KEEP, DISCARD)
                }
                for one in (reading, main)
            )
            if ours != theirs and {*ours.values()} & {*theirs.values()} != {"id"}:
                found.append((reading, main))
    return found


def _misspelt_column(readings: list[Reading], options: ImportOptions) -> str:
    """Otherwise the column that was meant would be left out. In JSON a key may first come further down."""
    names = [name for reading in readings for name in reading.columns]
    if not names or any(reading.columns and is_json(reading.file) for reading in readings):
        return ""
    # ExifTool's names may have a group in front, and a table without a header has numbers for names.
    keys = {column_key(part) for name in names for part in (name, name.rpartition(":")[2])}
    keys |= {f"column{at + 1}" for at in range(len(names))}
    for name in options.columns.get(EVERY_FILE, {}):
        if column_key(name) not in keys:
            return f"There is no column called “{name}”. There are {listed(names)}."
    return ""


def _described(reading: Reading) -> dict[str, Any]:
    return {
        "file": str(reading.file),
        "summary": storable(reading.summary),
        "notes": list(map(storable, reading.notes)),
        "warnings": list(map(storable, reading.warnings)),
    }
