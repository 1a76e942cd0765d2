"""An import from start to end: understand the files, check every record, and only then write."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from typing import Any

from catalog.models import Collection
from core.errors import Refusal, listed
from core.progress import Step
from transfer.formats.base import EVERY_FILE, ImportOptions, Reading
from transfer.formats.export import MANIFEST
from transfer.formats.registry import understand
from transfer.importing.checking import check, listing, refuse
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
) -> dict[str, Any]:
    """Returns the report. A `Refusal` leaves the collection as it was."""
    with ExitStack() as stack:
        stack.enter_context(_lazy_garbage_collector())
        readings = understand(files, options, stack)
        if obstacle := _misspelt_column(readings, options) or obstacle_in(readings):
            raise Refusal(obstacle)
        read = [reading for reading in readings if reading.records]
        spool = stack.enter_context(closing(Spool()))
        bad = check(collection, read, spool, lambda done, message: step(CHECKING * done, message))
        if bad.count and not options.skip_bad_rows:
            raise refuse(bad)
        if not spool.counts.total() and not any(reading.file.plain_name.name == MANIFEST for reading in read):
            names = ", ".join(str(reading.file) for reading in read[:10])
            raise Refusal(f"There is nothing to import in {names}.\n{listing(bad.first, bad.count)}".strip())
        counts = write(
            collection, spool, lambda done, message: step(CHECKING + (1 - CHECKING) * done, message)
        )
    unread = [reading for reading in readings if not reading.records]
    return {
        "counts": [{"kind": kinds()[name].plural, **asdict(of_kind)} for name, of_kind in counts.items()],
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


def obstacle_in(readings: list[Reading]) -> str:
    """A file that was asked for by name must be understood. Of those in a folder, at least one must."""
    unread = [reading for reading in readings if not reading.records]
    if len(unread) < len(readings):
        unread = [reading for reading in unread if reading.file.asked_for]
    if not readings:
        return "There are no files there."
    return "\n".join(f"{reading.file} cannot be imported: {reading.summary}." for reading in unread[:20])


def _misspelt_column(readings: list[Reading], options: ImportOptions) -> str:
    """Otherwise the column that was meant would be left out. In JSON a key may first come further down."""
    names = [name for reading in readings for name in reading.columns]
    if not names or any(reading.columns and is_json(reading.file) for reading in readings):
        return ""
    keys = set(map(column_key, names))
    for name in options.columns.get(EVERY_FILE, {}):
        if column_key(name) not in keys:
            return f"There is no column called “{name}”. There are {listed(names)}."
    return ""


def _described(reading: Reading) -> dict[str, Any]:
    text = [
        text.replace("\0", " ").encode(errors="replace").decode()
        for text in (reading.summary, *reading.notes)
    ]
    return {"file": str(reading.file), "summary": text[0], "notes": text[1:]}
