"""Every file format, and the choice among them."""

from collections.abc import Iterable
from contextlib import ExitStack
from importlib import import_module

from transfer.formats.base import ImportOptions, Reading
from transfer.reading.files import File, members
from transfer.reading.json_objects import JSON_LINES
from transfer.reading.text import NOT_TEXT, is_text
from transfer.reading.workbooks import WORKBOOKS, sheets

# Each is offered the files that those above it left.
FORMATS = [
    "export",
    "tag_genome",
    "movielens",
    "yfcc",
    "old_survey",
    "exiftool",
    "json_records",
    "table",
]
# In a folder, files with other endings are opened only for a format that lists them.
SUFFIXES = {"", ".csv", ".tsv", ".tab", ".txt", ".dat", ".json", *JSON_LINES, *WORKBOOKS}
OTHER_SPREADSHEETS = {".xls", ".ods", ".numbers"}


def understand(given: Iterable[File], options: ImportOptions, stack: ExitStack) -> list[Reading]:
    """A reading for every file, in the order given. `stack` keeps archives open."""
    files = [part for file in given for part in _parts(file, stack)]
    unreadable = {file: Reading(file, reason) for file in files if (reason := _why_not(file))}
    readings: dict[File, Reading] = {}
    for name in FORMATS:
        module = import_module(f"transfer.formats.{name}")
        own = getattr(module, "SUFFIXES", ())
        left = (file for file in files if file not in readings)
        offered = [file for file in left if file not in unreadable or file.plain_name.suffix in own]
        readings |= {reading.file: reading for reading in module.claim(offered, options)}
    return [readings.get(file) or unreadable[file] for file in files]


def _parts(file: File, stack: ExitStack) -> Iterable[File]:
    """An archive is opened only when asked for: one in a folder is mostly that folder again."""
    for member in members(file, stack) if file.asked_for and file.plain_name.suffix == ".zip" else [file]:
        yield from sheets(member) if member.plain_name.suffix in WORKBOOKS else [member]


def _why_not(file: File) -> str:
    suffix = file.plain_name.suffix
    if suffix in OTHER_SPREADSHEETS:
        return "save it as .xlsx or CSV"
    if suffix in (".tar", ".tgz"):
        return "unpack it first"
    if (suffix not in SUFFIXES or file.plain_name.stem.startswith("readme")) and not file.asked_for:
        return "not a kind of file that holds records"
    return "" if file.sheet or is_text(file) else NOT_TEXT
