"""Excel workbooks. Each visible sheet is a table of its own."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from core.errors import Refusal
from transfer.reading.files import File, open_zip
from transfer.reading.sheet_layout import layout_of
from transfer.reading.text import Fault

WORKBOOKS = (".xlsx", ".xlsm")
WIDEST_MERGE = 100
ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")
UNCALCULATED = Fault(
    "holds a formula that was never calculated; open the workbook in a spreadsheet and save it"
)


class Date(str):
    """A cell that the spreadsheet holds as a date or time. What was typed, such as 9/11, is lost."""


class Covered(str):
    """An empty cell that is merged with the one to its left."""


def sheets(file: File) -> list[File]:
    with _workbook(file) as reader:
        names = [sheet.title for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
    return [replace(file, sheet=name, asked_for=file.asked_for and len(names) == 1) for name in names]


def sheet_rows(file: File) -> Iterator[tuple[int, list[str] | Fault]]:
    """Cells that are merged downwards each have the value."""
    with _workbook(file) as reader:
        sheet = reader.wb[file.sheet]
        layout = file.layout = file.layout or layout_of(reader, file.sheet)
        length = sheet.max_row or 1
        sheet.reset_dimensions()  # some programs state them wrongly
        carried: dict[int, tuple[int, str]] = {}  # by column: the last row of a merged range, and its value
        for number, row in enumerate(sheet.iter_rows(), 1):
            file.done = min(number / length, 1)
            cells = [_text(cell) for cell in row]
            for at in layout.uncalculated.get(number, ()):
                _put(cells, at, UNCALCULATED)
            for at, last_at, last_row in layout.merged.get(number, ()):
                carried[at] = last_row, cells[at] if at < len(cells) else ""
                for beside in range(at + 1, min(last_at + 1, at + WIDEST_MERGE)):
                    _put(cells, beside, Covered())
            carried = {at: merge for at, merge in carried.items() if merge[0] >= number}
            for at, (_, value) in carried.items():
                _put(cells, at, value)
            yield number, cells


def _put(cells: list[str], at: int, value: str) -> None:
    cells.extend([""] * (at + 1 - len(cells)))
    cells[at] = value


@contextmanager
def _workbook(file: File) -> Iterator[Any]:
    from openpyxl.reader.excel import ExcelReader

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it skips
    with ExitStack() as stack:
        open_zip(file, stack)
        try:
            reader = ExcelReader(stack.enter_context(file.open_packed()), read_only=True, data_only=True)
            reader.read()
            yield reader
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
    if isinstance(value, int | float) and abs(value) < 1e15:
        return _as_shown(value, cell.number_format)
    return ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), str(value))


def _as_shown(value: float, number_format: str) -> str:
    """With the zeros of `007` or `1994.10`, but never rounded."""
    shown = re.fullmatch(r"[#,]*(0*)(?:\.(0+))?(?:_.)?", number_format)
    before, after = (len(shown[1]), len(shown[2] or "")) if shown else (0, 0)
    if value == int(value):
        return str(int(value)).zfill(before)
    padded = f"{value:0{before + 1 + after}.{after}f}"
    return padded if float(padded) == value else str(value)
