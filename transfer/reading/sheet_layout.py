"""What openpyxl does not tell when it streams a sheet: merged cells, and formulas that have no value."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import iterparse


@dataclass
class Layout:
    """By row, counted from 1. Columns count from 0."""

    # Each range that starts there: its first column, last column and last row.
    merged: dict[int, list[tuple[int, int, int]]] = field(default_factory=lambda: defaultdict(list))
    uncalculated: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def layout_of(reader: Any, sheet: str) -> Layout:
    """`reader` is openpyxl's ExcelReader."""
    from openpyxl.utils import coordinate_to_tuple, range_boundaries

    layout, empty, zeros, has_results = Layout(), [], [], False
    part = next(link.target for found, link in reader.parser.find_sheets() if found.name == sheet)
    with reader.archive.open(part) as xml:
        for _, element in iterparse(xml):
            name = element.tag.rpartition("}")[2]
            if name == "mergeCell":
                column, row, last_column, last_row = range_boundaries(element.get("ref"))
                layout.merged[row].append((column - 1, last_column - 1, last_row))
            elif name == "c" and len(element) and element[0].tag.endswith("}f") and element.get("r"):
                value = element.findtext("{*}v")
                if value is None or (not value and element.get("t") != "str"):
                    empty.append(element.get("r"))
                elif value == "0":
                    zeros.append(element.get("r"))
                else:
                    has_results = True
            elif name == "row":
                element.clear()
    # Some programs store 0 for every formula, and ask the spreadsheet to calculate them all.
    if not has_results and b'fullCalcOnLoad="1"' in reader.archive.read(reader.parser.workbook_part_name):
        empty += zeros
    for row, column in map(coordinate_to_tuple, empty):
        layout.uncalculated[row].append(column - 1)
    return layout
