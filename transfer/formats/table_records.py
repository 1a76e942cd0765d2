"""The records in a table whose columns are understood."""

from collections.abc import Callable
from functools import partial
from typing import Any

from core.errors import listed
from transfer.formats import dates
from transfer.formats.base import ImportOptions, Records, chosen_for
from transfer.formats.cells import holds_dates, parser, without_markup
from transfer.formats.columns import LISTS, Match
from transfer.formats.lists import NEVER_SPLIT, NULL, ListRule, rule_for, split
from transfer.reading.tables import ROWS_SEARCHED, FileTable, column_key
from transfer.reading.text import Fault
from transfer.records.kinds import Kind, kinds

Parsers = list[tuple[int, str, Callable[[str], Any]]]


def records(
    table: FileTable,
    names: list[str],
    match: Match,
    kept: list[int],
    options: ImportOptions,
    notes: list[str],
) -> Records:
    rules = _list_rules(table, names, match, options)
    for rule in dict.fromkeys(rules.values()):
        columns = [names[at] for at in rules if rules[at] == rule]
        notes.append(f"{'Each of ' * (len(columns) > 1)}{listed(columns)} {rule}.")
    marked_up = [
        at for at, field in match.used.items() if field == "description" and "html" in names[at].lower()
    ]

    def parsers(kind: Kind, fields: dict[int, str]) -> Parsers:
        found = []
        for at, field in sorted(fields.items()):
            parse: Callable[[str], Any] | None = without_markup if at in marked_up else None
            if field in LISTS:
                parse = rules[at].tags if field == "tags" else rules[at].autotags
            elif holds_dates(kind, field):
                where, cells = (
                    f"{table.file}, column “{names[at]}”",
                    table.column([at], options.rows_searched),
                )
                parse = partial(dates.moment, order=options.dates or dates.order_of(where, cells))
            found.append((at, field, parser(kind, field, parse)))
        return found

    kind, last_item, kept = match.kind, None, kept + marked_up
    own, of_item = parsers(kind, match.fields), parsers(kinds()["item"], match.item_fields)
    # A column with a name such as “Tag” is split only when the user says so.
    separator = chosen_for(table.file, options.separators) if kind.adds_items else None
    one = "autotag" if "autotag" in match.fields.values() else "tag"
    own_kept = kept if kind.name == "item" else []
    for line, cells in table.rows():
        record = cells if isinstance(cells, Fault) else _record(names, cells, own, own_kept)
        if kind.adds_items and isinstance(record, dict) and "item" in record:
            item = _record(names, list(cells), of_item, kept)
            item = item if isinstance(item, Fault) else item | {"id": record["item"]}
            if item != last_item:
                yield line, "item", (last_item := item)
            if len(record) == 1:  # an item that has no tag yet
                continue
            if separator and one in record:
                yield from ((line, kind.name, record | {one: tag}) for tag in split(record[one], separator))
                continue
        yield line, kind.name, record


def _list_rules(
    table: FileTable, names: list[str], match: Match, options: ImportOptions
) -> dict[int, ListRule]:
    """By column. Those that are one list under one name, or in several languages, share a rule."""
    given = chosen_for(table.file, options.separators)
    rules: dict[int, ListRule] = {}
    groups: dict[tuple[str, str], list[int]] = {}
    # R fills the places that a short list leaves with NA, so none is empty.
    last = (
        {cell for _, cell in table.column([max(match.numbered)], ROWS_SEARCHED)} if match.numbered else {""}
    )
    is_padded = "NA" in last and "" not in last
    for at, field in sorted(match.used.items()):
        if field in LISTS:
            usual = NEVER_SPLIT if at in match.numbered else match.tool and match.tool.separator
            if separator := given or usual:
                rules[at] = ListRule(separator, nothing="NA" if is_padded and at in match.numbered else NULL)
            else:
                groups.setdefault((field, column_key(table.header[at].partition("[")[0])), []).append(at)
    for places in groups.values():
        where = f"{table.file}, column “{names[places[0]]}”"
        rules |= dict.fromkeys(places, rule_for(where, table.column(places, options.rows_searched)))
    return rules


def _record(names: list[str], cells: list[str], parsers: Parsers, kept: list[int]) -> dict[str, Any] | Fault:
    record: dict[str, Any] = {}
    for at, field, parse in parsers:
        if cells[at].strip():
            try:
                value = parse(cells[at])
            except ValueError as error:
                return Fault(f"{names[at]}: {error}")
            if field not in record:
                record[field] = value
            elif field in LISTS:
                record[field] = record[field] + value if field == "tags" else record[field] | value
            else:  # a title in a second language
                kept = [*kept, at]
    if kept:
        filled = {names[at]: cells[at].strip() for at in kept if not isinstance(cells[at], Fault)}
        if extra := {name: text for name, text in filled.items() if text}:
            record["extra"] = extra
    return record
