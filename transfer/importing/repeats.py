"""Rows of one import that have the same id, such as a shop's variants of a product."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import orjson

from catalog.fields import LONGEST_TEXT
from catalog.names import fold
from transfer.importing.spool import Spool


def settle_repeats(spool: Spool, files: list[str]) -> Iterator[tuple[int, int, str, bool]]:
    """Joins their other columns, so that a later row loses none.

    Yields the file's number, the line and the reason where that fails, and whether it is over a title.
    """
    for item, rows in groupby(spool.repeated_items(), itemgetter(0)):
        first: tuple[str, int, int] | None = None
        values: dict[str, dict[bytes, Any]] = {}  # by column, all from the latest file that has it
        sources: dict[str, int] = {}
        for _, row, file, line, as_json in rows:
            record = orjson.loads(as_json)
            if title := str(record.get("title") or "").strip():
                first = first or (title, file, line)
                if title != first[0] and fold(title) != fold(first[0]):
                    place = f"line {first[2]}" if file == first[1] else f"{files[first[1]]}, line {first[2]},"
                    reason = f"the id “{item[:60]}” is “{title[:60]}”, but on {place} it is “{first[0][:60]}”"
                    yield file, line, reason, True
            for name, value in (record.get("extra") or {}).items():
                if sources.get(name) != file:
                    sources[name], values[name] = file, {}
                values[name][orjson.dumps(value)] = value
                last = row, file, line, record
        if values:
            row, file, line, record = last
            lists = {name: list(distinct.values()) for name, distinct in values.items()}
            extra = {name: found if len(found) > 1 else found[0] for name, found in lists.items()}
            if len(orjson.dumps(extra, option=orjson.OPT_INDENT_2)) > LONGEST_TEXT:
                yield file, line, f"the other columns of the id “{item[:60]}” are too long together", False
            else:
                spool.replace_item(row, orjson.dumps(record | {"extra": extra}))
