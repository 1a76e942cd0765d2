"""Every file format, and the choice among them."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module

from core.errors import Refusal, listed
from transfer.formats.base import ImportOptions, Reading, chosen_for
from transfer.reading.files import File, members
from transfer.reading.json_objects import JSON_LINES
from transfer.reading.text import NOT_TEXT, encoding_called, is_text
from transfer.reading.workbooks import WORKBOOKS, sheets

# Each is offered the files that those above it left.
FORMATS = [
    "export",
    "skos",
    "annif",
    "tag_genome",
    "movielens",
    "yfcc",
    "old_survey",
    "exiftool",
    "json_records",
    "term_table",
    "table",
]
# In a folder, files with other endings are opened only for a format that lists them.
SUFFIXES = {"", ".csv", ".tsv", ".tab", ".txt", ".dat", ".json", *JSON_LINES, *WORKBOOKS}
OTHER_SPREADSHEETS = {".xls", ".ods", ".numbers"}
LEFT_OUT = "it was left out"


def understand(given: Iterable[File], options: ImportOptions, stack: ExitStack) -> list[Reading]:
    """A reading for every file, in the order given. `stack` keeps archives open."""
    files = [_as_told(part, options) for file in given for part in _parts(file, stack)]
    if unknown := [name for name in options.sheets if name not in {file.sheet for file in files}]:
        sheets_there = listed([file.sheet for file in files if file.sheet]) or "none"
        raise Refusal(f"There is no sheet called “{unknown[0]}”. Sheets: {sheets_there}.")
    readings = {file: Reading(file, LEFT_OUT) for file in files if _is_left_out(file, options)}
    unreadable = {file: Reading(file, reason) for file in files if (reason := _why_not(file))}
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


def _as_told(file: File, options: ImportOptions) -> File:
    name = chosen_for(file, options.encodings)
    return replace(file, encoding=encoding_called(name)) if name else file


def _is_left_out(file: File, options: ImportOptions) -> bool:
    is_other_sheet = bool(file.sheet and options.sheets and file.sheet not in options.sheets)
    return is_other_sheet or str(file) in (options.left_out or ())


def _why_not(file: File) -> str:
    suffix = file.plain_name.suffix
    if suffix in OTHER_SPREADSHEETS:
        return "save it as .xlsx or CSV"
    if suffix in (".tar", ".tgz"):
        return "unpack it first"
    if (suffix not in SUFFIXES or file.plain_name.stem.startswith("readme")) and not file.asked_for:
        return "not a kind of file that holds records"
    return "" if file.sheet or is_text(file) else NOT_TEXT
