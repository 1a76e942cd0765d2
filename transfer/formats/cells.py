"""From what people type in a cell to a field's value. A ValueError says what is wrong with the cell."""

import ast
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any, get_args

from core.errors import Refusal
from transfer.reading.text import Fault
from transfer.reading.workbooks import Date
from transfer.records.kinds import Kind

SEPARATORS = ("|", ";", ",")  # the first that a column has is the one, since real tags contain commas
NEVER_SPLIT = "none"
# Ids and names, which a spreadsheet spoils when it takes them for numbers or dates.
IDS = {"id", "item", "rater", "user", "tagger", "judge"}
NAMES = {"tag", "tags", "autotag", "autotags"}
NO_VALUE = {"na", "n/a", "nan"}  # for a number or a time, as R and pandas write it
SPOILED_ID = re.compile(r"\d+[.,]0|\d([.,]\d+)?[Ee]\+\d+")
SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}
WITH_CONFIDENCE = re.compile(r"(.+):\s*(0|1|[01]?[.,]\d+)\s*")
LIST_LITERAL = re.compile(r"""\[\s*(["'].*["']\s*)?\]""", re.DOTALL)


def separator_of(where: str, cells: Iterable[tuple[int, str]]) -> str:
    """For a whole column, so that a cell with one tag such as `Beuys, Joseph` stays whole."""
    counts, first = dict.fromkeys(SEPARATORS, 0), dict[str, int]()
    for line, cell in cells:
        if mark := next((mark for mark in SEPARATORS if mark in cell), None):
            counts[mark] += 1
            first.setdefault(mark, line)
    chosen = next((mark for mark in SEPARATORS if counts[mark]), ",")
    usual = max(SEPARATORS, key=counts.__getitem__)
    if counts[usual] > 10 * counts[chosen]:
        raise Refusal(
            f"{where}: most cells are split by “{usual}”, but line {first[chosen]} has “{chosen}”. "
            "Say which one separates the tags (--separator)."
        )
    return chosen


def split(cell: str, separator: str) -> list[str]:
    if LIST_LITERAL.fullmatch(cell):  # as pandas writes a list
        try:
            return list(ast.literal_eval(cell))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    parts = [cell] if separator == NEVER_SPLIT else cell.split(separator)
    return [part for part in parts if part.strip()]


def split_autotags(cell: str, separator: str) -> dict[str, Any]:
    """`car:0.93|road:0.5`, or names alone. A name may have a colon too, as in `medium:paper` or `1:1`."""
    names = [str(name) for name in split(cell, separator)]
    pairs = [pair for name in names if (pair := WITH_CONFIDENCE.fullmatch(name))]
    if not any(len(pair[2]) > 1 for pair in pairs):
        return dict.fromkeys(names, 1.0)
    given = {pair[0]: (pair[1], pair[2].replace(",", ".")) for pair in pairs}
    return dict(given.get(name, (name, 1.0)) for name in names)


def parser(kind: Kind, field: str, separator: str) -> Callable[[str], Any]:
    """The function takes a cell that is not blank."""
    annotation = kind.model.model_fields[field].annotation
    types = _types_in(annotation)
    parse: Callable[[str], Any] = str
    if field in ("tags", "autotags"):
        parse = partial(split if field == "tags" else split_autotags, separator=separator)
    elif field in IDS:
        parse = checked_id
    elif types & {int, float}:
        parse = partial(_number, whole=int in types)
    elif datetime in types:
        parse = _moment
    may_be_na = type(None) in types and bool(types & {int, float, datetime})

    def checked(cell: str) -> Any:
        if isinstance(cell, Fault):
            raise ValueError(cell)
        if isinstance(cell, Date) and field in IDS | NAMES:
            raise ValueError(f"the spreadsheet turned it into the date {cell}; format the column as text")
        if cell in SPREADSHEET_ERRORS and field in IDS | NAMES:
            raise ValueError(f"holds the spreadsheet error {cell}")
        return None if may_be_na and cell.strip().lower() in NO_VALUE else parse(cell.strip())

    return checked


def _types_in(annotation: Any) -> set[Any]:
    """Looks inside unions and `Annotated`."""
    return {annotation}.union(*(_types_in(part) for part in get_args(annotation)))


def checked_id(cell: str) -> str:
    if SPOILED_ID.fullmatch(cell):
        raise ValueError(f"“{cell}” looks like an id that was saved as a number; format the column as text")
    return cell


def _moment(cell: str) -> str:
    """A small number counts days in a spreadsheet, and would be taken for seconds since 1970."""
    if re.fullmatch(r"\d{1,8}([.,]\d+)?", cell):
        raise ValueError(f"“{cell}” is a date that was saved as a number; write it as 2024-03-14 10:00")
    if not re.match(r"\d{4}-|\d{9}", cell):
        raise ValueError(f"“{cell}” should be written year first, as 2024-03-14 10:00")
    return cell


def _number(cell: str, whole: bool) -> str:
    if whole and re.fullmatch(r"\d{1,3}[.,]000", cell) and int(cell[:-4]) > 0:
        raise ValueError(f"“{cell}” could be {cell[:-4]} or {cell[:-4]}000; write it without a separator")
    return cell.replace(",", ".") if re.fullmatch(r"-?\d*,\d+", cell) else cell
