"""CSV downloads that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text. Guarded text gains another, to be reversible."""
    if isinstance(cell, str) and cell.lstrip("' \t\r\n").startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell


def unguarded(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def rows_of(objects: QuerySet[Any], fields: Iterable[str]) -> Iterator[Sequence[Any]]:
    """In the order of their keys. Unlike `iterator`, it keeps no query open while a client takes its time."""
    ordered, last = objects.order_by("pk").values_list("pk", *fields), 0
    while batch := list(ordered.filter(pk__gt=last)[:2000]):
        yield from (row[1:] for row in batch)
        last = batch[-1][0]


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    remaining = chain([header], rows)
    while batch := list(islice(remaining, 2000)):
        text = io.StringIO()
        # Text is always quoted, or a spreadsheet that splits on semicolons would find formulas inside it.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([map(as_text, row) for row in batch])
        yield text.getvalue()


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
