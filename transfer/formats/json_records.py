"""Records as JSON Lines or a JSON array. Their keys may have the other names that a table's columns may."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import chain, islice
from typing import Any

from core.errors import listed
from transfer.formats import literals
from transfer.formats.base import DISCARD, KEEP, ImportOptions, Reading, Records, chosen_for
from transfer.formats.columns import LISTS, Match, Matcher
from transfer.formats.lists import NEVER_SPLIT, ListRule, are_lists, rule_for, split
from transfer.reading.files import File
from transfer.reading.json_objects import Objects, is_json, objects
from transfer.reading.tables import column_key
from transfer.reading.text import Fault

OBJECTS_SEARCHED = 100
WRAPPERS: tuple[str, ...] = (
    "items",
    "results",
    "data",
    "records",
    "entries",
    "bookmarks",
    "posts",
    "products",
    "links",
)
WRAPPERS += ("photos", "images", "articles", "books")


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    return (_read(file, options) for file in files if is_json(file))


def _objects(file: File) -> Objects:
    """An API's answer is one object that has the records in a list, and some put the fields in `data`."""
    found = objects(file)
    top = list(islice(found, 2))
    whole = top[0][1] if len(top) == 1 and isinstance(top[0][1], dict) else {}
    if whole and (rows := _data_frame(whole)):
        top = list(enumerate(rows, 1))
    elif "id" not in whole:
        lists = [inner for name in WRAPPERS if isinstance(inner := whole.get(name), list) and inner]
        if len(lists) == 1 and all(isinstance(one, dict) for one in lists[0]):
            top = list(enumerate(lists[0], 1))  # numbered by place, as their lines are not known
    if top and isinstance(first := top[0][1], dict) and "tags" not in first and _has_tags(first.get("data")):
        return ((line, _unwrapped(value)) for line, value in chain(top, found))
    return chain(top, found)


def _data_frame(whole: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of what pandas writes by column, as it does unless told otherwise, or by row number."""
    parts = list(whole.values())
    if not all(isinstance(part, dict) for part in parts):
        return []
    if all(map(str.isdecimal, whole)):
        return parts
    if not all(map(str.isdecimal, parts[0])) or any(part.keys() != parts[0].keys() for part in parts):
        return []
    return [{name: column[row] for name, column in whole.items()} for row in parts[0]]


def _has_tags(value: Any) -> bool:
    return isinstance(value, dict) and "tags" in value


def _unwrapped(value: dict[str, Any] | Fault) -> dict[str, Any] | Fault:
    if isinstance(value, dict) and isinstance(value.get("data"), dict):
        return value.pop("data") | value
    return value


def _read(file: File, options: ImportOptions) -> Reading:
    top = list(islice(_objects(file), OBJECTS_SEARCHED))
    sound = [value for _, value in top if isinstance(value, dict)]
    if not sound:
        return Reading(file, f"line {top[0][0]}: {top[0][1]}" if top else "it is empty")
    names = list(dict.fromkeys(name for value in sound for name in value))
    matcher = Matcher(options.columns_of(file))
    for name in ("tag", "keyword"):
        if any(isinstance(value.get(name), list) for value in sound):
            matcher.corrections.setdefault(name, "tags")
    for at, field in matcher.best(names).used.items():  # such as a `body` that is a document of its own
        is_nested = any(isinstance(value.get(names[at]), dict | list) for value in sound)
        if is_nested and field in ("title", "description") and names[at] != field:
            matcher.corrections.setdefault(column_key(names[at]), KEEP)
    if places := matcher.best(names).item_and_tag:
        item, tag = (names[at] for at in places)
        if are_lists([(str(value.get(item)), str(value.get(tag) or "")) for value in sound]):
            matcher.corrections.setdefault(column_key(tag), "tags")
    match = matcher.best(names)
    reading = Reading(
        file, f"{match.kind.plural} as JSON" + (f" from {match.tool.name}" if match.tool else "")
    )
    for at, name in enumerate(names):
        is_kept = match.kind.name == "item" and at not in match.discarded
        reading.columns[name] = match.used.get(at, KEEP if is_kept else DISCARD)
        reading.examples[name] = [str(value.get(name, "")) for value in sound[:3]]
    if match.missing:
        reading.summary = f"{match.fault(names)}. Rename the keys, or say what they hold (--column)"
    else:
        reading.notes += match.notes(names)
        reading.records = partial(_records, reading, matcher, match, names, options)
    return reading


def _records(
    reading: Reading, matcher: Matcher, usual: Match, top: list[str], options: ImportOptions
) -> Records:
    file, kind = reading.file, usual.kind
    given = chosen_for(file, options.separators)
    # So that an object which lacks its id does not go by its URL instead.
    id_names = [top[at] for at, field in usual.fields.items() if field in ("id", "item")]
    unread: dict[str, None] = {}

    @cache
    def rule(name: str, is_numbered: bool) -> ListRule:
        if separator := given or (NEVER_SPLIT if is_numbered else usual.tool and usual.tool.separator):
            return ListRule(separator)
        values = islice(_objects(file), options.rows_searched)
        texts = ((line, value.get(name)) for line, value in values if isinstance(value, dict))
        found = rule_for(f"{file}, key “{name}”", ((n, text) for n, text in texts if isinstance(text, str)))
        reading.notes.append(f"“{name}” {found}.")
        return found

    @lru_cache(maxsize=1000)
    def plan(names: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str], list[Any], list[str]]:
        """The record's fields and the item's by key, the keys with lists, and the keys that are not read."""
        absent = [name for name in top if name not in names and (name in id_names or usual.tool)]
        match = matcher.as_kind([*names, *absent], kind)
        used = {at: field for at, field in match.used.items() if at < len(names)}
        lists = [(names[at], field, at in match.numbered) for at, field in used.items() if field in LISTS]
        own = {names[at]: field for at, field in used.items() if field not in LISTS and at in match.fields}
        of_item = {
            names[at]: field for at, field in used.items() if field not in LISTS and names[at] not in own
        }
        rest = [names[at] for at in match.unread(names)]
        # An object can hold more than a table's row can, such as an item's `extra`.
        own |= {name: name for name in rest if name in kind.model.model_fields and name not in kind.columns}
        rest = [name for name in rest if name not in own]
        if len(unread) < 100:
            unread.update(dict.fromkeys(rest))
        return own, of_item, lists, rest

    for line, value in _objects(file):
        if isinstance(value, Fault):
            yield line, kind.name, value
            continue
        own, of_item, lists, rest = plan(tuple(value))
        record = {field: value[name] for name, field in own.items()}
        item = record if kind.name == "item" else {field: value[name] for name, field in of_item.items()}
        try:
            for name, field, is_numbered in lists:
                inner = value[name]
                if field == "tags" and type(inner) is list and all(type(tag) is str and tag for tag in inner):
                    found: Any = inner
                else:
                    found = _list(inner, field, partial(rule, name, is_numbered))
                item[field] = found if field not in item else _joined(item[field], found)
        except ValueError as error:
            yield line, kind.name, Fault(f"{name}: {error}")
            continue
        if item is record:
            if rest or "extra" in record or "popularity" in record:
                _keep(record, {name: value[name] for name in rest})
        elif kind.adds_items and "item" in record:
            yield line, "item", item | {"id": record["item"]}
            if given and isinstance(record.get("tag"), str):
                yield from ((line, kind.name, record | {"tag": tag}) for tag in split(record["tag"], given))
                continue
        yield line, kind.name, record
    if unread and kind.name == "item":
        reading.notes.append(f"Keys kept, but not read: {listed(list(unread))}.")
    elif unread:
        reading.warnings.append(
            f"Keys not read or kept, as they are not about items: {listed(list(unread))}."
        )


def _list(value: Any, field: str, rule: Any) -> Any:
    if isinstance(value, str) and (text := value.strip()):
        return rule().tags(text) if field == "tags" else rule().autotags(text)
    if not isinstance(value, list | dict):
        value = [value]
    elif (
        field == "autotags" and isinstance(value, dict) and all(type(one) is float for one in value.values())
    ):
        return value
    return literals.tags_in(value) if field == "tags" else literals.autotags_in(value)


def _joined(first: Any, second: Any) -> Any:
    return first + second if isinstance(first, list) else first | second


def _keep(item: dict[str, Any], others: dict[str, Any]) -> None:
    """Other tools have an `extra` or a `popularity` that is not ours."""
    for name, ours in ("extra", dict), ("popularity", int):
        if not isinstance(item.get(name), ours | None):
            others[name] = item.pop(name)
    if filled := {name: value for name, value in others.items() if value not in (None, "", [], {})}:
        item["extra"] = filled | (item.get("extra") or {})
