"""Turns away what no view should see, and shows a view's refusal as a page or a problem."""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import filesizeformat
from pydantic import ValidationError

from catalog.access import Right, rights_of
from core.api.problems import problem
from core.errors import Refusal, TooLarge, describe

# In a request's META: the server asks whether to read a large body, and 100 Continue says yes.
BODY_UNREAD = "tagsite.body_unread"


def refuse(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return problem(status, message)
    return render(request, "refusal.html", {"message": message, "status": status}, status=status)


def _too_large(request: HttpRequest, limit: int) -> HttpResponse | None:
    length = request.META.get("CONTENT_LENGTH", "")
    if length.isdecimal() and int(length) > limit:
        return refuse(request, TooLarge.status, f"The request is over the limit of {filesizeformat(limit)}.")
    return None


class RefusalMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # Postgres cannot compare text with a NUL in it.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return refuse(request, 400, "The address holds a NUL character.")
        if not request.path.startswith("/admin/"):
            return _too_large(request, settings.DATA_UPLOAD_MAX_MEMORY_SIZE) or self.get_response(request)
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        # By now the user is known, and the CSRF check has not yet read the body.
        if request.path.startswith("/admin/"):
            may_upload = request.method == "POST" and rights_of(request).has(Right.IMPORT)
            limit = settings.UPLOAD_LIMIT if may_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            if refusal := _too_large(request, limit):
                return refusal
        return HttpResponse(status=HTTPStatus.CONTINUE) if BODY_UNREAD in request.META else None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, ValidationError):
            return refuse(request, 400, describe(error))
        return refuse(request, error.status, str(error)) if isinstance(error, Refusal) else None
