"""Whether a first row that has no known name is a header in other words, or already data."""

import re
from collections.abc import Sequence

from transfer.formats.columns import Match
from transfer.formats.lists import ANY_MARK

LIKE_AN_ID = re.compile(r"\d|://|\.\w{3,4}$")


def is_header(first: Sequence[str], below: list[list[str]], match: Match) -> bool | None:
    """None if the rows do not show it."""
    if list(first) == [str(at) for at in range(len(first))]:  # as pandas names them
        return True
    for at, field in match.used.items():
        cell, column = first[at].strip(), [row[at].strip() for row in below if row[at].strip()]
        if (
            field in ("id", "item", "score", "stars", "count")
            and column
            and all(map(LIKE_AN_ID.search, column))
        ):
            return not LIKE_AN_ID.search(cell)
    for at, field in match.used.items():
        cell, column = first[at].strip(), [row[at].strip() for row in below]
        words = {word.strip() for other in column for word in ANY_MARK.split(other)}
        if cell.isdecimal() or cell in words or (field == "tags" and ANY_MARK.search(cell)):
            return False
    return None
