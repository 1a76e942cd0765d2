"""Records as JSON Lines or a JSON array. Their keys may have the other names that a table's columns may."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice

from core.errors import listed
from transfer.formats.base import ImportOptions, Reading, Records
from transfer.formats.columns import Matcher
from transfer.reading.files import File
from transfer.reading.json_objects import is_json, objects
from transfer.reading.text import Fault
from transfer.records.kinds import Kind

OBJECTS_SEARCHED = 100


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in filter(is_json, files):
        yield _read(file, Matcher(options.columns_of(file)))


def _read(file: File, matcher: Matcher) -> Reading:
    top = list(islice(objects(file), OBJECTS_SEARCHED))
    sound = [value for _, value in top if isinstance(value, dict)]
    if not sound:
        return Reading(file, f"line {top[0][0]}: {top[0][1]}" if top else "it is empty")
    names = list(dict.fromkeys(name for value in sound for name in value))
    match = matcher.best(names)
    reading = Reading(file, f"{match.kind.plural} as JSON")
    for at, name in enumerate(names):
        reading.columns[name] = match.used.get(at, "")
        reading.examples[name] = [str(value.get(name, "")) for value in sound[:3]]
    if match.missing:
        reading.summary = f"{match.fault(names)}. Rename the keys, or say what they hold (--column)"
    else:
        reading.records = partial(_records, file, matcher, match.kind, reading.notes)
    return reading


def _records(file: File, matcher: Matcher, kind: Kind, notes: list[str]) -> Records:
    unused: dict[str, None] = {}

    @lru_cache(maxsize=1000)
    def fields_of(names: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
        match = matcher.as_kind(names, kind)
        # An object can hold more than a table's row can, such as an item's `extra`.
        own = {n: n for n in names if n in kind.model.model_fields and n not in kind.columns}
        own |= {names[at]: field for at, field in match.fields.items()}
        of_item = {names[at]: field for at, field in match.item_fields.items()}
        if len(unused) < 100:
            unused.update(dict.fromkeys(name for name in names if name not in own | of_item))
        return own, of_item

    for line, value in objects(file):
        if isinstance(value, Fault):
            yield line, kind.name, value
            continue
        own, of_item = fields_of(tuple(value))
        record = {field: value[name] for name, field in own.items()}
        if kind.adds_items and "item" in record:
            yield (
                line,
                "item",
                {field: value[name] for name, field in of_item.items()} | {"id": record["item"]},
            )
        yield line, kind.name, record
    if unused:
        notes.append(f"Keys not read: {listed(list(unused))}.")
