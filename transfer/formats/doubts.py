"""Tables whose columns are known, but whose cells could mean two things. Each function gives the question."""

import re

from transfer.formats.columns import Match, Matcher
from transfer.formats.lists import ANY_MARK
from transfer.reading.tables import FileTable, column_key

NAMELESS = re.compile(r"column \d+|Unnamed: \d+|\.\.\.\d+")  # as we, pandas and R call them
IDS_COMPARED = 20_000


def more_tags(names: list[str], top: list[list[str]], match: Match, matcher: Matcher) -> str:
    """A spreadsheet's “Text to columns” leaves the first tag under the name, and the others under none."""
    for at in match.unread(names):
        is_next = match.used.get(at - 1) == "tags" and NAMELESS.fullmatch(names[at])
        if is_next and not matcher.corrections.keys() & map(column_key, names[at - 1 : at + 1]):
            beside = [row[at - 1] for row in top if row[at].strip()]
            lists = [cell for cell in beside if ANY_MARK.search(cell)]
            if len(beside) > 1 and all(beside) and 2 * len(lists) < len(beside):
                return (
                    f"“{names[at]}” has no name of its own, and may hold more of “{names[at - 1]}”. "
                    "Say of each column that holds tags that it does, or else “keep” this one (--column)"
                )
    return ""


def lost_zero(table: FileTable, match: Match) -> str:
    """A workbook stores 1994.10 as 1994.1, and without titles nothing tells the two apart."""
    places = {field: at for at, field in match.used.items()}
    if not table.file.sheet or "id" not in places or "title" in places:
        return ""
    lines: dict[str, int] = {}
    for line, cell in table.column([places["id"]], IDS_COMPARED):
        if re.fullmatch(r"\d+\.\d+", cell) and lines.setdefault(cell, line) != line:
            return (
                f"lines {lines[cell]} and {line} have the id {cell}, and one may have been {cell}0. "
                "Format the column as text, or say that they are one item (--merge-repeated-ids)"
            )
    return ""
