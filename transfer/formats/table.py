"""A table of any kind of record: CSV, TSV or a sheet."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from catalog.columns import KEPT
from core.errors import listed
from transfer.formats import doubts, wide_survey
from transfer.formats.base import DISCARD, KEEP, ImportOptions, Reading, chosen_for
from transfer.formats.columns import DOUBTFUL_TAG, Match, Matcher
from transfer.formats.headers import is_header
from transfer.formats.lists import are_lists
from transfer.formats.table_records import records
from transfer.formats.tools import SUGGESTIONS, tool_of
from transfer.reading.files import File
from transfer.reading.tables import ROWS_SEARCHED, FileTable, column_key, find_table
from transfer.reading.text import Fault
from transfer.reading.workbooks import Covered

ROWS_COMPARED = 20_000
COLOUR_LABELS = {"", "Red", "Yellow", "Green", "Blue", "Purple"}


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    return (read(file, options) for file in files)


def read(file: File, options: ImportOptions) -> Reading:
    if (pattern := chosen_for(file, options.questions)) and (
        found := wide_survey.read(file, pattern, options)
    ):
        return found
    matcher = Matcher(options.columns_of(file))
    table = find_table(file, lambda header: len(matcher.best(header).used))
    if table is None:
        return Reading(file, "it is empty")
    table = table.widened() if file.sheet else table
    is_suggestions = tool_of(map(column_key, table.header)) is SUGGESTIONS
    if is_suggestions and options.accept_suggestions:
        matcher.corrections.setdefault("suggestion", "tag")
    table, shown, has_header = _with_header_settled(table, matcher, chosen_for(file, options.headers))
    match, top = matcher.best(shown), _top(table)
    if _has_colour_labels(shown, top, match):
        matcher.corrections.setdefault(DOUBTFUL_TAG, KEEP)
        match = matcher.best(shown)
    if (places := match.item_and_tag) and are_lists([(row[places[0]], row[places[1]]) for row in top]):
        matcher.corrections.setdefault(column_key(shown[places[1]]), "tags")
        match = matcher.best(shown)
    names = _distinct(table.header)
    if match.tool and match.tool.is_ours:
        names = [name.removesuffix(KEPT) for name in names]
    unread = [at for at in match.unread(shown) if table.has_header or any(row[at].strip() for row in top)]
    kept = _kept(table, match, unread)
    of_tool = f" from {match.tool.name}" if match.tool and not match.tool.is_ours else ""
    reading = Reading(file, f"a table of {match.kind.plural}{of_tool} ({table})")
    reading.asks_for = "accept_suggestions" if is_suggestions else ""
    for at, name in enumerate(shown):
        reading.columns.setdefault(name, match.used.get(at, KEEP if at in kept else DISCARD))
        reading.examples.setdefault(name, [cells[at] for cells in top[:3]])
    is_corrected = any((column_key(name) or name) in matcher.corrections for name in shown)
    named = [at for at in unread if table.header[at].strip() or any(row[at].strip() for row in top)]
    if match.tool and match.tool.refusal and not is_corrected:
        reading.summary = match.tool.refusal
    elif pattern or (not is_corrected and wide_survey.seems_one(shown, top, match)):
        reading.summary, reading.asks_for = wide_survey.advice(shown, top, pattern), "questions"
    elif fault := _fault(match, shown, [] if is_corrected else [shown[at] for at in named], has_header):
        reading.summary = fault
    elif doubt := doubts.more_tags(shown, top, match, matcher):
        reading.summary, reading.asks_for = doubt, "columns"
    elif not options.merge_repeated_ids and (doubt := doubts.lost_zero(table, match)):
        reading.summary, reading.asks_for = doubt, "merge_repeated_ids"
    else:
        reading.notes += match.notes(names)
        if kept_names := [names[at] for at in named if at in kept]:
            reading.notes.append(f"Columns kept, but not read: {listed(kept_names)}.")
        if lost := [names[at] for at in named if at not in kept]:
            reading.warnings.append(f"Columns not read or kept, as they are not about items: {listed(lost)}.")
        reading.records = partial(records, table, names, match, kept, options, reading.notes)
    return reading


def _has_colour_labels(names: list[str], top: list[list[str]], match: Match) -> bool:
    """What would be read as tags beside a title is only what photo programs mark pictures with."""
    labels = [at for at in match.fields if column_key(names[at]) == DOUBTFUL_TAG]
    return bool(labels and match.item_fields) and {row[labels[0]] for row in top} <= COLOUR_LABELS


def _fault(match: Match, names: list[str], unknown: list[str], has_header: bool | None) -> str:
    fault = match.fault(names)
    if not fault and unknown and len(match.used) == 1:
        fault = f"it has ids, but none of its other columns, {listed(unknown)}, is known"
    if fault:
        remedy = "Rename the columns" if match.used else "Add a header that names them"
        return f"{fault}. {remedy}, or say what they hold (--column)"
    if has_header is None:
        return (
            f"its first row, {listed(names)}, could be a header or data. Say which (--header, or --no-header)"
        )
    return ""


def _with_header_settled(
    table: FileTable, matcher: Matcher, has_header: bool | None
) -> tuple[FileTable, list[str], bool | None]:
    """Also the names by which its columns are corrected, which may be the cells of a first row of data."""
    names: list[str] = []
    for at, name in enumerate(table.header):
        names.append(names[-1] if names and isinstance(name, Covered) else name.strip() or f"column {at + 1}")
    numbers = {f"column{at + 1}" for at in range(len(names))}
    by_number = matcher.corrections.keys() & numbers.difference(map(column_key, names))
    if has_header is None:
        known, match = Matcher({}).best(names), matcher.best(names)
        if len(known.used) > 1 or not (by_number or match.used.keys() - known.used.keys()):
            has_header = True
        else:
            has_header = False if by_number else is_header(table.header, _top(table), match)
            has_header = True if has_header is None and known.used else has_header
    if has_header is not False:
        return table, names, has_header
    bare = table.without_header()
    by_value = matcher.corrections.keys() & {column_key(name) or name for name in names}
    return bare, names if by_value and not by_number else bare.header, False


def _top(table: FileTable) -> list[list[str]]:
    return [cells for _, cells in islice(table.rows(), ROWS_SEARCHED) if not isinstance(cells, Fault)]


def _distinct(header: list[str]) -> list[str]:
    names, seen = [], Counter[str]()
    for at, cell in enumerate(header):
        seen[name := cell.strip() or f"column {at + 1}"] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _kept(table: FileTable, match: Match, unread: list[int]) -> list[int]:
    """Those that are about an item. With a row for each tag, they are the same in all of an item's rows."""
    if match.kind.name == "item":
        return unread
    if match.kind.name != "item_tag" or match.missing or not unread:
        return []
    item_at = next(at for at, field in match.fields.items() if field == "item")
    first: dict[tuple[str, int], int] = {}
    for _, cells in islice(table.rows(), ROWS_COMPARED):
        if not isinstance(cells, Fault):
            unread = [
                at
                for at in unread
                if not cells[at] or first.setdefault((cells[item_at], at), hash(cells[at])) == hash(cells[at])
            ]
    return unread
