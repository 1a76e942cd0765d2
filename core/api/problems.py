"""Every API error, as RFC 9457's `application/problem+json`."""

from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from pydantic import BaseModel, ValidationError
from rest_framework.views import exception_handler

from core.errors import Refusal, describe

CONTENT_TYPE = "application/problem+json"


class Problem(BaseModel):
    title: str
    status: int
    detail: str


def problem(status: int, detail: str) -> HttpResponse:
    body = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JsonResponse(body, status=status, content_type=CONTENT_TYPE)


def no_such_call(request: HttpRequest) -> HttpResponse:
    hint = "" if request.path.endswith("/") else " Every address ends with a slash."
    return problem(404, f"There is no such call.{hint} The calls are listed at /api/v1/docs/.")


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if isinstance(error, Refusal):
        return problem(error.status, str(error))
    if isinstance(error, ValidationError):
        return problem(400, describe(error))
    handled = exception_handler(error, context)
    if handled is None:
        return None
    response = problem(handled.status_code, str(handled.data["detail"]))
    for header in ("WWW-Authenticate", "Retry-After"):
        if header in handled:
            response[header] = handled[header]
    return response
