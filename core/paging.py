"""Paged lists, for the API and for pages. They never count the rows, which is slow on a million."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from pydantic import BaseModel, Field, create_model
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

LAST_PAGE = 10_000_000


class Paging(BaseModel):
    page: int = Field(1, ge=1, le=LAST_PAGE)
    page_size: int = Field(100, ge=1, le=1000)


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    has_next: bool


def take_page(rows: Any, number: int, size: int) -> Page:
    start = (number - 1) * size
    found = list(rows[start : start + size + 1])
    return Page(found[:size], number, has_next=len(found) > size)


def requested_page(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    """For `parts/pager.html`."""
    number = request.GET.get("page", "")[:7]
    return take_page(rows, max(1, int(number)) if number.isdecimal() else 1, size)


def paged_response(request: Request, rows: Any, paging: Paging, present: Callable[[Any], Any]) -> Response:
    page = take_page(rows, paging.page, paging.page_size)
    return page_response(request, page, [present(row) for row in page.rows])


def page_response(request: Request, page: Page, results: list[Any]) -> Response:
    url = request.build_absolute_uri()
    return Response(
        {
            "next": replace_query_param(url, "page", page.number + 1) if page.has_next else None,
            "previous": replace_query_param(url, "page", page.number - 1) if page.number > 1 else None,
            "results": results,
        }
    )


def page_of(row: Any) -> type[BaseModel]:
    """The schema of `paged_response`. Call it once for each kind of row."""
    link: Any = (str | None, ...)
    return create_model(f"{row.__name__}Page", next=link, previous=link, results=(list[row], ...))
