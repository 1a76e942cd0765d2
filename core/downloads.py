"""CSV downloads that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# What each download holds while its client takes its time. Hundreds may be waiting.
ROWS_AT_ONCE, CHUNK_CHARACTERS = 500, 2**16


def as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text. Guarded text gains another, to be reversible."""
    if isinstance(cell, str) and cell.lstrip("' \t\r\n").startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell


def unguarded(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def rows_of(objects: QuerySet[Any], fields: Iterable[str], key: str = "pk") -> Iterator[Sequence[Any]]:
    """In the order of a unique key. `iterator` would keep a query open, or on Postgres hold every row."""
    ordered = remaining = objects.order_by(key).values_list(key, *fields)
    while batch := list(remaining[:ROWS_AT_ONCE]):
        yield from (row[1:] for row in batch)
        remaining = ordered.filter(**{f"{key}__gt": batch[-1][0]})


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    remaining = chain([header], rows)
    while chunk := _csv_chunk(remaining):
        yield chunk


def _csv_chunk(rows: Iterator[Sequence[Any]]) -> str:
    text = io.StringIO()
    # Text is always quoted, or a spreadsheet that splits on semicolons would find formulas inside it.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(map(as_text, row))
        if text.tell() >= CHUNK_CHARACTERS:
            break
    return text.getvalue()


def download(filename: str, chunks: Iterable[str | bytes], content_type: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=filename)
    return StreamingHttpResponse(
        chunks, content_type=content_type, headers={"Content-Disposition": disposition}
    )


def csv_download(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> StreamingHttpResponse:
    # Without the byte order mark, Excel misreads UTF-8.
    return download(filename, chain(["\ufeff"], csv_chunks(header, rows)), "text/csv; charset=utf-8")
