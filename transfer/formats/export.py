"""What `export_data` writes: a file of JSON Lines for each kind of record, and a manifest."""

from collections.abc import Iterator
from functools import partial

from pydantic import BaseModel, ValidationError

from core.errors import Refusal, describe
from transfer.formats.base import ImportOptions, Reading, Records
from transfer.reading.files import File
from transfer.reading.json_objects import from_lines
from transfer.reading.text import open_text
from transfer.records.kinds import kinds

MANIFEST = "tagsite-export.json"
VERSION = 1


class Entry(BaseModel):
    kind: str
    records: int


class Manifest(BaseModel):
    version: int
    files: dict[str, Entry] = {}
    complete: bool = True


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for found in [file for file in files if str(file.plain_name) == MANIFEST]:
        manifest = _manifest(found)
        beside = {str(file.plain_name): file for file in files if file.path.parent == found.path.parent}
        yield Reading(found, f"the manifest of an export, version {manifest.version}", lambda: iter(()))
        for name, entry in manifest.files.items():
            if name not in beside:
                raise Refusal(f"{found} lists {name}, which is not beside it. Import the whole folder.")
            summary = f"exported {kinds()[entry.kind].plural}"
            reading = Reading(beside[name], summary, may_be_misread=False)
            reading.records = partial(_records, reading, entry)
            yield reading


def _manifest(file: File) -> Manifest:
    with open_text(file) as text:
        try:
            manifest = Manifest.model_validate_json(text.read(2**20))
        except ValidationError as error:
            raise Refusal(f"{file} is damaged: {describe(error)}") from error
    if manifest.version != VERSION or any(entry.kind not in kinds() for entry in manifest.files.values()):
        raise Refusal(f"{file} is from a newer tagsite (export version {manifest.version}). Upgrade first.")
    if not manifest.complete:
        raise Refusal(f"The export in {file.path.parent} was cut short. Export again.")
    return manifest


def _records(reading: Reading, entry: Entry) -> Records:
    count = 0
    for count, (line, value) in enumerate(from_lines(reading.file), 1):  # noqa: B007
        yield line, entry.kind, value
    if count != entry.records:
        reading.notes.append(f"It has {count:,} records, but {entry.records:,} were exported.")
