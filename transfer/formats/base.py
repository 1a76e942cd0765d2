"""A format is a module whose `claim(files, options)` yields a `Reading` for each file it knows.

It is offered sheets and text files. To get others too, such as binary ones, it lists their `SUFFIXES`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field

from transfer.reading.files import File
from transfer.reading.text import Fault

# Each record with its line and the name of its kind. It is checked later, against the kind's model.
Records = Iterator[tuple[int, str, dict[str, Any] | Fault]]
EVERY_FILE = ""
KEEP, DISCARD = "keep", ""  # what becomes of a column that is not read
T = TypeVar("T")


class ImportOptions(BaseModel):
    skip_bad_rows: bool = False
    dry_run: bool = False
    merge_repeated_ids: bool = False  # even where their titles differ
    accept_suggestions: bool = False
    max_items: int | None = Field(None, ge=1)
    rows_searched: int | None = None  # for a column's rule; a preview cannot wait for them all
    dates: Literal["", "day-first", "month-first"] = ""
    sheets: list[str] = []  # the only ones to read, by name
    left_out: list[str] | None = None  # files and sheets; None until someone has chosen
    # The rest are by file, or for EVERY_FILE.
    columns: dict[str, dict[str, str]] = {}  # the field that a column holds, or KEEP or DISCARD
    separators: dict[str, str] = {}
    encodings: dict[str, str] = {}
    headers: dict[str, bool | None] = {}  # whether the first row names the columns
    questions: dict[str, str] = {}  # how a survey's columns name an item and a tag

    def columns_of(self, file: File) -> dict[str, str]:
        return self.columns.get(EVERY_FILE, {}) | self.columns.get(str(file), {})


def chosen_for(file: File, by_file: Mapping[str, T]) -> T | None:
    return by_file.get(str(file), by_file.get(EVERY_FILE))


@dataclass
class Reading:
    """How a file was understood."""

    file: File
    summary: str  # what it was taken for, or why it is not read
    records: Callable[[], Records] | None = None
    notes: list[str] = field(default_factory=list)  # may grow while the records are read
    columns: dict[str, str] = field(default_factory=dict)  # where they can be corrected: each with its field
    examples: dict[str, list[str]] = field(default_factory=dict)  # by column
    warnings: list[str] = field(default_factory=list)  # what may have been misread; it grows likewise
    asks_for: str = ""  # the option that it needs, or that it was read with, if few files have a use for it
    may_be_misread: bool = True  # so odd tags are worth a warning
    names_items_by_title: bool = False  # as well as by id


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
