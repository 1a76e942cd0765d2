"""From what people type in a cell to a field's value. A ValueError says what is wrong with the cell."""

import html
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, get_args

from transfer.reading.text import Fault
from transfer.reading.workbooks import Date
from transfer.records.kinds import Kind

# Ids and names, which a spreadsheet spoils when it takes them for numbers or dates.
IDS = {"id", "item", "rater", "user", "tagger", "judge"}
NAMES = {"tag", "tags", "autotag", "autotags"}
NO_VALUE = {"na", "n/a", "nan"}  # for a number or a time, as R and pandas write it
SPOILED_ID = re.compile(r"\d+[.,]0|\d([.,]\d+)?[Ee]\+\d+")
SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}


def holds_dates(kind: Kind, field: str) -> bool:
    return datetime in _types_in(kind.model.model_fields[field].annotation)


def parser(kind: Kind, field: str, parse: Callable[[str], Any] | None = None) -> Callable[[str], Any]:
    """The function takes a cell that is not blank. Lists and dates bring their column's own `parse`."""
    types = _types_in(kind.model.model_fields[field].annotation)
    if parse is None:
        is_number = types & {int, float}
        parse = checked_id if field in IDS else partial(_number, whole=int in types) if is_number else str
    may_be_na = type(None) in types and bool(types & {int, float, datetime})
    may_be_spoiled = field in IDS | NAMES

    def checked(cell: str) -> Any:
        if isinstance(cell, Fault):
            raise ValueError(cell)
        if may_be_spoiled and isinstance(cell, Date):
            raise ValueError(f"the spreadsheet turned it into the date {cell}; format the column as text")
        if may_be_spoiled and cell in SPREADSHEET_ERRORS:
            raise ValueError(f"holds the spreadsheet error {cell}")
        return None if may_be_na and cell.strip().lower() in NO_VALUE else parse(cell.strip())

    return checked


def without_markup(cell: str) -> str:
    text = re.sub(r"<[^<>]*>", "", re.sub(r"</(?:p|li|div|h\d)>|<br ?/?>", "\n", cell))
    return html.unescape(text).strip()


def _types_in(annotation: Any) -> set[Any]:
    """Looks inside unions and `Annotated`."""
    return {annotation}.union(*(_types_in(part) for part in get_args(annotation)))


def checked_id(cell: str) -> str:
    if SPOILED_ID.fullmatch(cell):
        raise ValueError(f"“{cell}” looks like an id that was saved as a number; format the column as text")
    return cell


def _number(cell: str, whole: bool) -> str:
    if whole and re.fullmatch(r"\d{1,3}[.,]000", cell) and int(cell[:-4]) > 0:
        raise ValueError(f"“{cell}” could be {cell[:-4]} or {cell[:-4]}000; write it without a separator")
    return cell.replace(",", ".") if re.fullmatch(r"-?\d*,\d+", cell) else cell
