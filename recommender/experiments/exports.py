"""A report as CSV rows, and as text for a terminal."""

import json
from collections.abc import Iterator
from typing import Any

from recommender.experiments.document import Report, Table

CSV_HEADER = ["table", "row", "column", "value", "low", "high"]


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
