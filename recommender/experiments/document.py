"""A report of either kind: sections to read and the figures behind them, also as CSV rows and as text."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from pydantic import BaseModel, Field

from core import charts

NOTHING = "–"
CSV_HEADER = ["table", "row", "column", "value", "low", "high"]


class Cell(BaseModel):
    text: str
    interval: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None
    best: bool = False


class Table(BaseModel):
    title: str
    header: list[str] = Field(description="A name is that of the column, or `group: column`.")
    rows: list[list[Cell]] = Field(description="A row's first cell names it.")

    @property
    def groups(self) -> list[tuple[str, list[str]]]:
        """Runs of columns that share a heading, which may be empty."""
        parts = [name.rpartition(": ") for name in self.header]
        return [(group, [name for *_, name in run]) for group, run in groupby(parts, itemgetter(0))]


class Line(BaseModel):
    name: str
    xs: list[float] | list[str]
    ys: list[float]
    errors: list[float] = []
    is_guide: bool = False


class Plot(BaseModel):
    title: str
    x_label: str
    y_label: str
    series: list[Line]
    bars: bool = False

    @property
    def chart(self) -> charts.Chart:
        series = [charts.Series(**line.model_dump()) for line in self.series]
        return charts.Chart(self.title, self.x_label, self.y_label, series, bars=self.bars)


class Suggested(BaseModel):
    model: str
    tags: list[tuple[str, bool]] = Field(description="Each tag, and whether it is a hit.")


class Example(BaseModel):
    item: str
    kept: list[str]
    withheld: list[str]
    suggested: list[Suggested]


class Section(BaseModel):
    title: str
    text: str = ""
    tables: list[Table] = []
    plots: list[Plot] = []
    examples: list[Example] = []


class Record(BaseModel):
    """What it takes to repeat a report."""

    data_fingerprint: str
    data: dict[str, int]
    seed: int
    options: dict[str, Any]
    params: dict[str, dict[str, Any]]
    code_version: str
    libraries: dict[str, str]


# Stored reports are read back through these shapes, so a field that is added needs a default.
class Report(BaseModel):
    title: str
    summary: str = Field(description="Which model to use, in plain words.")
    notices: list[str] = Field(description="What was absent, simulated or left out.")
    figures: dict[str, Any] = Field(description="Everything measured but times. Intervals are at 99%.")
    seconds: dict[str, dict[str, float]] = Field(description="Times, by model. Only they do not repeat.")
    sections: list[Section] = Field(description="The figures as the report's page shows them.")
    record: Record


def number(figure: Any, places: int = 3, *, symmetric: bool = True) -> Cell:
    """Of a number, an estimate with its interval, or None."""
    if figure is None:
        return Cell(text=NOTHING)
    if not isinstance(figure, dict):
        return Cell(text=f"{figure:z,.{places}f}", value=figure)
    value, low, high = figure["value"], figure["low"], figure["high"]
    interval = f"± {high - value:.{places}f}" if symmetric else f"{low:.{places}f}–{high:.{places}f}"
    return Cell(text=f"{value:z.{places}f}", interval=interval, value=value, low=low, high=high)


def p_value(p: float) -> Cell:
    return Cell(text="< 0.001" if p < 0.001 else f"{p:.3f}", value=p)


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]], best: Any = None) -> Table:
    """A row holds cells and text. `best` is `min` or `max`, to mark each column's best cell."""
    cells = [[cell if isinstance(cell, Cell) else Cell(text=str(cell)) for cell in row] for row in rows]
    for column in zip(*cells, strict=True) if best and len(cells) > 1 else ():
        top = best((cell.value for cell in column if cell.value is not None), default=None)
        for cell in column:
            cell.best = top is not None and cell.value == top
    return Table(title=title, header=list(header), rows=cells)


def reliability_line(name: str, bins: list[dict[str, Any]]) -> Line:
    return Line(name=name, xs=[one["predicted"] for one in bins], ys=[one["actual"] for one in bins])


def ideal_line(low: float, high: float) -> Line:
    return Line(name="ideal", xs=[low, high], ys=[low, high], is_guide=True)


def record_rows(report: Report) -> list[tuple[str, str]]:
    record = report.record
    return [
        ("Data", ", ".join(f"{count:,} {name}" for name, count in sorted(record.data.items()))),
        ("Data fingerprint", record.data_fingerprint),
        ("Seed", str(record.seed)),
        ("Options", _settings({name: value for name, value in record.options.items() if _is_set(value)})),
        *((f"Parameters of {model}", _settings(params)) for model, params in sorted(record.params.items())),
        ("Code version", record.code_version),
        ("Libraries", ", ".join(f"{name} {number}" for name, number in sorted(record.libraries.items()))),
    ]


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and value != []


def _settings(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={json.dumps(values[name], ensure_ascii=False)}" for name in sorted(values))


def csv_rows(report: Report) -> Iterator[list[Any]]:
    """One figure a row, from every table and chart."""
    for text in [report.summary, *report.notices]:
        yield ["Summary", "", "", text, "", ""]
    for section in report.sections:
        for table in section.tables:
            for name, *cells in table.rows:
                for column, cell in zip(table.header[1:], cells, strict=True):
                    value = cell.text if cell.value is None else cell.value
                    yield [table.title, name.text, column, value, cell.low, cell.high]
        for plot in section.plots:
            for line in plot.series:
                for at, (x, y) in enumerate(zip(line.xs, line.ys, strict=True)):
                    ends = [y - line.errors[at], y + line.errors[at]] if line.errors else ["", ""]
                    yield [plot.title, line.name, x, y, *ends]
    for what, text in record_rows(report):
        yield ["Record", what, "", text, "", ""]


def as_text(report: Report) -> str:
    tables = [_aligned(table) for section in report.sections for table in section.tables]
    return "\n\n".join([report.summary, *report.notices, *tables])


def _aligned(table: Table) -> str:
    rows = [table.header, *([f"{cell.text} {cell.interval}".strip() for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([table.title, *lines])
