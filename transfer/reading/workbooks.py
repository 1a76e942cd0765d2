"""Excel workbooks. Each visible sheet is a table of its own."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from core.errors import Refusal
from transfer.reading.files import File, open_zip
from transfer.reading.text import Fault

WORKBOOKS = (".xlsx", ".xlsm")


class Date(str):
    """A cell that the spreadsheet holds as a date or time. What was typed, such as 9/11, is lost."""


def sheets(file: File) -> list[File]:
    with _workbook(file) as book:
        names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [replace(file, sheet=name, asked_for=file.asked_for and len(names) == 1) for name in names]


def sheet_rows(file: File) -> Iterator[tuple[int, list[str] | Fault]]:
    with _workbook(file) as book:
        sheet = book[file.sheet]
        length = sheet.max_row or 1
        sheet.reset_dimensions()  # some programs state them wrongly
        for number, row in enumerate(sheet.iter_rows(), 1):
            file.done = min(number / length, 1)
            yield number, [_text(cell) for cell in row]


@contextmanager
def _workbook(file: File) -> Iterator[Any]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it skips
    with ExitStack() as stack:
        open_zip(file, stack)
        try:
            yield openpyxl.load_workbook(stack.enter_context(file.open_packed()), True, data_only=True)
        except Exception as error:  # openpyxl passes on whatever its parsers raise
            raise Refusal(f"{file} cannot be read as an Excel workbook: {error}") from error


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Fault(f"holds the spreadsheet error {value}")
    if cell.is_date:
        return Date(str(value).removesuffix(" 00:00:00"))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value) and abs(value) < 1e15:
        padded = re.fullmatch("0+", cell.number_format)  # 7 shown as 007
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return str(value)
