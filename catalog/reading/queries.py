"""The files that commands such as `suggest` and `predict` answer. The first bad line stops them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from catalog.reading import json_objects
from catalog.reading.files import file_at
from catalog.reading.tables import column_key, find_table
from catalog.reading.text import Fault
from catalog.reading.workbooks import WORKBOOKS, sheets
from catalog.records.kinds import ITEM_COLUMNS, PERSON_COLUMNS, TAG_COLUMNS
from tagsite.errors import Refusal

OTHER_NAMES = {"item": ITEM_COLUMNS, "tag": TAG_COLUMNS, "rater": ("rater id", *PERSON_COLUMNS)}


def read_json_lines(path: str | Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. The file may be gzipped, and `-` is standard input."""
    with ExitStack() as stack:
        for line, value in json_objects.objects(file_at(path, stack)):
            if isinstance(value, Fault):
                raise Refusal(f"{path}, line {line}: {value}")
            yield line, value


def read_table(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number, as a dict of those columns that the table has. Cells are as given."""
    names = {name: [*map(column_key, (name, *OTHER_NAMES.get(name, ())))] for name in (*required, *optional)}

    def places(header: list[str]) -> dict[str, int]:
        keys = [column_key(cell) for cell in header]
        found = {name: [keys.index(key) for key in names[name] if key in keys] for name in names}
        return {name: at[0] for name, at in found.items() if at}

    with ExitStack() as stack:
        file = file_at(path, stack)
        if file.plain_name.suffix in WORKBOOKS:
            file = sheets(file)[0]
        table = find_table(file, lambda header: len(places(header)))
        if table is None:
            raise Refusal(f"{path} is empty.")
        columns = places(table.header)
        if missing := [name for name in required if name not in columns]:
            raise Refusal(f"{path} has no column “{missing[0]}”. Its header needs {', '.join(required)}.")
        for line, cells in table.rows():
            if isinstance(cells, Fault):
                raise Refusal(f"{path}, line {line}: {cells}")
            yield line, {name: cells[at] for name, at in columns.items()}
