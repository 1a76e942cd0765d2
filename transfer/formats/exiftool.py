"""What `exiftool -csv` and `exiftool -json` write, with or without group prefixes such as `XMP-dc:`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

from catalog.names import tidy
from core.errors import listed
from transfer.formats.base import DISCARD, KEEP, ImportOptions, Reading, Records, chosen_for, converted
from transfer.formats.columns import by_key
from transfer.formats.lists import NEVER_SPLIT, split
from transfer.formats.photo_keywords import KEYWORD_FIELDS, PATHS, keywords_of
from transfer.reading.files import File
from transfer.reading.json_objects import Objects, is_json, objects
from transfer.reading.tables import FileTable, column_key, find_table
from transfer.reading.text import Fault

KEYWORDS = {column_key(name): name for name in KEYWORD_FIELDS}
# ExifTool's names, each with its field. Of a field's names, the first that has a value is taken.
FIELDS = {
    "sourcefile": "id",
    **dict.fromkeys(["title", "objectname", "xptitle"], "title"),
    **dict.fromkeys(["description", "captionabstract", "imagedescription"], "description"),
    **dict.fromkeys(KEYWORDS, "tags"),
}
RANKS = {key: rank for rank, key in enumerate(FIELDS)}
OWN_SEPARATOR = ", "
NO_VALUE: tuple[Any, ...] = (None, "", [], "-")  # the dash is what -f writes
PHOTOS_SHOWN = 3

Photos = Callable[[], Objects]


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in files:
        photos: Photos
        if is_json(file):
            photos = partial(_from_json, file)
        elif table := find_table(file, lambda header: len(FIELDS.keys() & map(_key, header))):
            photos = partial(_from_table, table)
        else:
            continue
        top = [photo for _, photo in islice(photos(), PHOTOS_SHOWN) if isinstance(photo, dict)]
        names = list(dict.fromkeys(name for photo in top for name in photo))
        said = by_key(options.columns_of(file))
        if "sourcefile" in map(_key, names) and {*said.values()} <= {*FIELDS.values(), KEEP, DISCARD}:
            reading = Reading(file, "photos from ExifTool")
            reading.columns = {name: _field(said, name) for name in names}
            reading.examples = {name: [str(photo.get(name, "")) for photo in top] for name in names}
            reading.records = partial(_records, reading, photos, said, options)
            yield reading


def _key(name: str) -> str:
    return column_key(name.rpartition(":")[2])


def _field(said: dict[str, str], name: str) -> str:
    return said.get(column_key(name), said.get(_key(name), FIELDS.get(_key(name), KEEP)))


def _from_json(file: File) -> Objects:
    # ExifTool writes a keyword such as 1.50 or true without quotes.
    for line, value in objects(file, parse_float=str):
        if isinstance(value, dict):  # with -g, each group is an object of its own
            for group in [name for name, inner in value.items() if isinstance(inner, dict)]:
                if "val" in value[group]:  # with -l or -D, a value comes with its description
                    value[group] = value[group]["val"]
                else:
                    value |= {f"{group}:{name}": inner for name, inner in value.pop(group).items()}
        yield line, value


def _from_table(table: FileTable) -> Objects:
    for line, cells in table.rows():
        if isinstance(cells, Fault):
            yield line, cells
        else:
            yield line, dict(zip(table.header, map(str.strip, cells), strict=True))


def _separator(photos: Objects, key_and_field: Callable[[str], tuple[str, str, int]]) -> str:
    """ExifTool's own, unless more cells have one that `-sep` named. JSON that has lists joins none."""
    counts = Counter(
        {OWN_SEPARATOR: 0, ";": 0, "|": -1, ",": -1, "//": -1}
    )  # one AC|DC or 1,000 proves nothing
    for _, photo in photos:
        for name, value in photo.items() if isinstance(photo, dict) else ():
            key, field, _ = key_and_field(name)
            if field == "tags" and isinstance(value, list):
                return NEVER_SPLIT
            if field == "tags" and isinstance(value, str) and key != "xpkeywords":
                level = PATHS.get(KEYWORDS.get(key, ""))
                marks = {mark for mark in counts if mark in tidy(value) and mark != level}
                counts.update(marks - {"|"} if OWN_SEPARATOR in marks else marks)
    return max(counts, key=counts.__getitem__)


def _records(reading: Reading, photos: Photos, said: dict[str, str], options: ImportOptions) -> Records:
    @cache
    def about(name: str) -> tuple[str, str, int]:
        return _key(name), _field(said, name), -1 if column_key(name) in said else RANKS.get(_key(name), 0)

    given = chosen_for(reading.file, options.separators)
    separator = given or _separator(islice(photos(), options.rows_searched), about)
    kept: dict[str, None] = {}

    def item(photo: dict[str, Any]) -> dict[str, Any]:
        record, extra, keywords = dict[str, Any](), {}, defaultdict[str, list[str]](list)
        filled = (name for name, value in photo.items() if value not in NO_VALUE)
        for name in sorted(filled, key=lambda name: about(name)[2]):
            (key, field, _), value = about(name), photo[name]
            if field == "tags":
                mark = NEVER_SPLIT if key == "xpkeywords" else separator
                if not given and mark == NEVER_SPLIT and _repeats_a_list(value, photo):
                    mark = OWN_SEPARATOR
                words = map(_text, value) if isinstance(value, list) else _parts(_text(value), mark)
                keywords[KEYWORDS.get(key, "Subject")].extend(words)
            elif field == KEEP or (field and record.setdefault(field, _text(value)) != _text(value)):
                extra[name] = value
        kept.update(dict.fromkeys(extra))
        return record | {"tags": keywords_of(keywords)} | ({"extra": extra} if extra else {})

    yield from converted("item", photos(), item)
    if kept:
        reading.notes.append(f"Fields kept, but not read: {listed(list(kept))}.")


def _repeats_a_list(value: Any, photo: dict[str, Any]) -> bool:
    """Some programs write the keywords a second time, as one text."""
    if not isinstance(value, str) or OWN_SEPARATOR not in value:
        return False
    words = {str(word) for other in photo.values() if isinstance(other, list) for word in other}
    return value not in words and not words.isdisjoint(value.split(OWN_SEPARATOR))


def _parts(text: str, separator: str) -> list[str]:
    """ExifTool joins with no quotes or escapes."""
    return re.split(r",\s", text) if separator == OWN_SEPARATOR else split(text, separator)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return OWN_SEPARATOR.join(map(_text, value))
    if isinstance(value, dict) or value is None:
        raise ValueError("a title or keyword should be text; run ExifTool without -struct, -l or -D")
    return str(value).lower() if isinstance(value, bool) else str(value)
