"""Dates as spreadsheets write them. The whole column tells whether the day or the month comes first."""

import re
from collections.abc import Iterable
from datetime import datetime

from core.errors import Refusal

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
WRITTEN = re.compile(
    r"(\d{4}|\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d?)"
    r"(?:,? +(\d\d?):(\d\d)(?::(\d\d))?\s*(?:([ap])\.?m\.?)?\s*(GMT|UTC|Z)?(?:([+-])(\d\d?):?(\d\d)?)?)?",
    re.IGNORECASE,
)


def order_of(where: str, cells: Iterable[tuple[int, str]]) -> str:
    """Empty if no date shows it."""
    shown: dict[str, int] = {}
    for line, cell in cells:
        if (date := WRITTEN.fullmatch(cell.strip())) and len(date[1]) < 4:
            if int(date[1]) > 12 or date[2] == ".":
                shown.setdefault(DAY_FIRST, line)
            elif int(date[3]) > 12:
                shown.setdefault(MONTH_FIRST, line)
    if len(shown) > 1:
        raise Refusal(
            f"{where}: line {shown[DAY_FIRST]} has the day first, but line {shown[MONTH_FIRST]} the month. "
            "Write the dates year first, as 2024-03-14 10:00."
        )
    return next(iter(shown), "")


def moment(cell: str, order: str) -> str:
    """In a form that a record takes, or a ValueError that says what is wrong."""
    if re.match(r"\d{4}-\d\d-\d\d|\d{9}", cell):
        return cell
    # A small number counts days in a spreadsheet, and would be taken for seconds since 1970.
    if re.fullmatch(r"\d{1,8}([.,]\d+)?", cell):
        raise ValueError(f"“{cell}” is a date that was saved as a number; write it as 2024-03-14 10:00")
    if not (date := WRITTEN.fullmatch(cell)):
        raise ValueError(f"“{cell}” should be written year first, as 2024-03-14 10:00")
    first, _, second, last, hour, minute, seconds, half, zone, sign, hours_off, minutes_off = date.groups("")
    if len(first) == 4:
        year, month, day = first, second, last
    elif order or int(first) == int(second):
        year, month, day = (last, second, first) if order == DAY_FIRST else (last, first, second)
    else:
        raise ValueError(
            f"“{cell}” could have the day or the month first; write it year first, or say which (--dates)"
        )
    form = f"{'%Y' if len(year) == 4 else '%y'} %m %d {'%I' if half else '%H'} %M %S %p"
    try:
        text = f"{year} {month} {day} {hour or 0} {minute or 0} {seconds or 0} {half or 'a'}m"
        local = datetime.strptime(text, form).isoformat()
    except ValueError as error:
        raise ValueError(f"“{cell}” is not a date that there is") from error
    return local + (f"{sign}{hours_off:0>2}:{minutes_off or '00'}" if sign else "Z" if zone else "")
