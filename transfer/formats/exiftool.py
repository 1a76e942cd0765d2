"""What `exiftool -csv` and `exiftool -json` write, with or without group prefixes such as `XMP-dc:`."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from transfer.formats.base import ImportOptions, Reading, Records, converted
from transfer.formats.cells import split
from transfer.formats.table import list_separator
from transfer.reading.files import File
from transfer.reading.json_objects import is_json, objects
from transfer.reading.tables import FileTable, column_key, find_table

# For each field, ExifTool's names for it. The first that has a value is taken.
SOURCES = {
    "id": ["sourcefile"],
    "title": ["title", "objectname"],
    "description": ["description", "captionabstract", "imagedescription"],
    "tags": ["subject", "keywords"],
}
KNOWN = {name for names in SOURCES.values() for name in names}


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in files:
        records: Callable[[], Records]
        if is_json(file):
            first = next(objects(file), (0, {}))[1]
            names, records = list(first), partial(_from_json, file)
        elif table := find_table(file, lambda header: len(KNOWN.intersection(map(_key, header)))):
            names, records = table.header, partial(_from_table, table, options)
        else:
            continue
        if "sourcefile" in map(_key, names) and not options.columns_of(file):
            yield Reading(file, "photos from ExifTool", records)


@lru_cache(maxsize=10_000)
def _key(name: str) -> str:
    return column_key(name.rpartition(":")[2])


def _photo(values: list[tuple[str, Any]]) -> dict[str, Any]:
    filled = {key: value for key, value in reversed(values) if value not in (None, "", [])}
    found = {field: [filled[name] for name in names if name in filled] for field, names in SOURCES.items()}
    return {field: values[0] for field, values in found.items() if values}


def _from_json(file: File) -> Records:
    # ExifTool writes a keyword such as 1.50 or true without quotes.
    return converted("item", objects(file, parse_float=str), _photo_from_object)


def _photo_from_object(value: dict[str, Any]) -> dict[str, Any]:
    # With -g, each group is an object of its own.
    groups = [value, *(group for group in value.values() if isinstance(group, dict))]
    photo = _photo([(_key(name), inner) for group in groups for name, inner in group.items()])
    tags = photo.get("tags", [])
    tags = [
        str(tag).lower() if type(tag) is bool else tag for tag in (tags if type(tags) is list else [tags])
    ]
    return photo | {"tags": [tag for tag in tags if str(tag).strip()]}


def _from_table(table: FileTable, options: ImportOptions) -> Records:
    keys = {at: _key(name) for at, name in enumerate(table.header) if _key(name) in KNOWN}
    lists = {at: list_separator(table, at, options) for at, key in keys.items() if key in SOURCES["tags"]}

    def value(cell: str, at: int) -> str | list[str]:
        return split(cell.strip(), lists[at]) if at in lists else cell.strip()

    return converted(
        "item", table.rows(), lambda cells: _photo([(key, value(cells[at], at)) for at, key in keys.items()])
    )
