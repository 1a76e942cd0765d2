"""A format is a module whose `claim(files, options)` yields a `Reading` for each file it knows.

It is offered sheets and text files. To get others too, such as binary ones, it lists their `SUFFIXES`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from transfer.reading.files import File
from transfer.reading.text import Fault

# Each record with its line and the name of its kind. It is checked later, against the kind's model.
Records = Iterator[tuple[int, str, dict[str, Any] | Fault]]
EVERY_FILE = ""


class ImportOptions(BaseModel):
    skip_bad_rows: bool = False
    max_items: int | None = Field(None, ge=1)
    rows_searched: int | None = None  # for what separates tags; a preview cannot wait for them all
    # By file, or for EVERY_FILE: the field that a column holds, or "" to leave it out.
    columns: dict[str, dict[str, str]] = {}
    # By file, or for EVERY_FILE: what separates the tags in a cell.
    separators: dict[str, str] = {}

    def columns_of(self, file: File) -> dict[str, str]:
        return self.columns.get(EVERY_FILE, {}) | self.columns.get(str(file), {})

    def separator_of(self, file: File) -> str:
        return self.separators.get(str(file)) or self.separators.get(EVERY_FILE, "")


@dataclass
class Reading:
    """How a file was understood."""

    file: File
    summary: str  # what it was taken for, or why it is not read
    records: Callable[[], Records] | None = None
    notes: list[str] = field(default_factory=list)  # may grow while the records are read
    columns: dict[str, str] = field(default_factory=dict)  # where they can be corrected: each with its field
    examples: dict[str, list[str]] = field(default_factory=dict)  # by column


def converted(
    kind: str, rows: Iterable[tuple[int, Any]], convert: Callable[[Any], dict[str, Any]]
) -> Records:
    """A record for each sound row. `convert` raises a ValueError to say what is wrong with one."""
    for line, row in rows:
        try:
            record = row if isinstance(row, Fault) else convert(row)
        except ValueError as error:
            record = Fault(error)
        yield line, kind, record
