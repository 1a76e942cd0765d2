"""CSV, TSV and sheets as people save them: finds the header, and gives the rows below it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from catalog.names import fold
from core.downloads import unguarded
from transfer.reading.files import File
from transfer.reading.text import LONGEST_LINE, Fault, lines
from transfer.reading.workbooks import Covered, sheet_rows

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
ROWS_SEARCHED, ROWS_WIDENING = 50, 1000
MOST_COLUMNS = 16_384  # as in Excel

Rows = Iterator[tuple[int, list[str] | Fault]]


def column_key(name: str) -> str:
    """The same for `movieId`, `Movie ID` and `movie_id`."""
    return re.sub(r"[\W_]+", "", fold(name))


@dataclass(frozen=True)
class FileTable:
    file: File
    delimiter: str
    header_line: int
    header: list[str]
    has_header: bool = True

    def __str__(self) -> str:
        encoding = self.file.encoding.upper().removesuffix("-SIG")
        encoding = re.sub("^(WINDOWS-|CP(?=125))", "Windows-", encoding)
        how = "" if self.file.sheet else f"{encoding}, separated by {DELIMITERS[self.delimiter]}, "
        return how + (f"header on line {self.header_line}" if self.has_header else "no header")

    def without_header(self) -> "FileTable":
        """Its first row is data. Only a title may stand above that."""
        top = islice(_rows(self.file, self.delimiter), ROWS_SEARCHED)
        rows = [(line, cells) for line, cells in top if not isinstance(cells, Fault)]
        first = next(line for line, cells in rows if len(cells) > 1 or line == self.header_line)
        names = [f"column {at + 1}" for at in range(len(self.header))]
        return replace(self, header_line=first - 1, header=names, has_header=False)

    def widened(self) -> "FileTable":
        """For a sheet, whose cells to the right of the header have no name but should not be lost."""
        top = (
            cells for line, cells in islice(_rows(self.file, ","), ROWS_WIDENING) if line > self.header_line
        )
        width = max((at + 1 for cells in top for at, cell in enumerate(cells) if cell), default=0)
        return replace(self, header=self.header + [""] * (width - len(self.header)))

    def column(self, places: Sequence[int], most_rows: int | None) -> Iterator[tuple[int, str]]:
        """The cells at these places, each with its line."""
        for line, cells in islice(self.rows_as_written(), most_rows):
            if not isinstance(cells, Fault):
                for at in places:
                    yield line, cells[at]

    def rows(self) -> Rows:
        """Each as long as the header, and without the apostrophes that our own downloads add."""
        for line, cells in self.rows_as_written():
            yield line, cells if isinstance(cells, Fault) else list(map(unguarded, cells))

    def rows_as_written(self) -> Rows:
        width = len(self.header)
        for line, cells in _rows(self.file, self.delimiter):
            if line <= self.header_line or cells == self.header:  # joined files repeat their header
                continue
            if isinstance(cells, Fault):
                yield line, cells
            elif not self.file.sheet and any(map(str.strip, cells[width:])):
                reason = f"has more cells than the header's {width}; put quotes around text that has"
                yield line, Fault(f"{reason} {DELIMITERS[self.delimiter]}")
            elif not (self.file.sheet and _is_heading(cells, width)):
                yield line, cells[:width] + [""] * (width - len(cells))


def find_table(file: File, known: Callable[[list[str]], int]) -> FileTable | None:
    """`known` says how many names in a row it knows. The header is the first row with the most."""
    tops = {
        delimiter: [
            FileTable(file, delimiter, line, cells)
            for line, cells in islice(_rows(file, delimiter), ROWS_SEARCHED)
            if not isinstance(cells, Fault) and len(cells) <= MOST_COLUMNS
        ]
        for delimiter in ([","] if file.sheet else DELIMITERS)
    }
    candidates = sorted((table for top in tops.values() for table in top), key=lambda t: t.header_line)
    if not candidates:
        return None
    best = max(candidates, key=lambda table: known(table.header))
    if known(best.header) >= 2:
        return best
    # One familiar word may be a title or a tag. Go by the shape of the rows instead.
    top = tops[_likeliest_delimiter(file)] or candidates
    usual = Counter(_width(table.header) for table in top).most_common(1)[0][0]
    return next(table for table in top if _width(table.header) >= usual)


def _is_heading(cells: list[str], width: int) -> bool:
    """Of a part of a sheet: one cell, merged across the whole table."""
    return len(cells) >= width > 1 and all(isinstance(cell, Covered) for cell in cells[1:width])


def _width(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _likeliest_delimiter(file: File) -> str:
    if file.sheet:
        return ","
    import clevercsv

    sample = "".join(islice(lines(file), ROWS_SEARCHED))[:20_000].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=list(DELIMITERS))
    return dialect.delimiter if dialect and dialect.delimiter in DELIMITERS else ","


def _rows(file: File, delimiter: str) -> Rows:
    rows = sheet_rows(file) if file.sheet else _delimited(lines(file), delimiter)
    return ((line, cells) for line, cells in rows if any(map(str.strip, cells)) and not _is_fence(cells))


def _is_fence(cells: list[str] | Fault) -> bool:
    """As around a table that was copied from a chat."""
    return len(cells) == 1 and cells[0].startswith("```")


def _delimited(text: Iterable[str], delimiter: str) -> Rows:
    csv.field_size_limit(LONGEST_LINE)
    # Strict, or a quote that is never closed would swallow the rows after it.
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, Fault(f"a quote is out of place or never closed ({error})")
        else:
            yield line, cells
