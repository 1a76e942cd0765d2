"""Django's error handlers: a page for people, a problem for programs."""

import sys

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from core.api.problems import no_such_call, problem
from tagsite.middleware import refuse

# The databases' codes for a deadlock, for a clash of transactions, and for a row that was deleted meanwhile.
COLLISIONS = {"40P01", "40001", "23503", "SQLITE_CONSTRAINT_FOREIGNKEY"}
BUSY = ("55P03", "57014", "SQLITE_BUSY")  # a lock or a query took too long


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return refuse(request, 400, "This site does not answer to that name. It is not in TAGSITE_HOSTS.")
    return refuse(request, 400, "The request was not understood.")


def unverified_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "The form is out of date, or cookies are off. Go back, reload the page and try again."
    if request.headers.get("Origin", "").startswith("https:") and not settings.BEHIND_TLS_PROXY:
        message = "The form came over HTTPS. A site behind a proxy needs TAGSITE_BEHIND_TLS_PROXY=1."
    return refuse(request, 403, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, 403, str(exception) or "You may not do this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return no_such_call(request)
    return refuse(request, 404, "There is nothing here, or you may not see it.")


def _explained(error: BaseException | None) -> tuple[int, str]:
    cause = error and error.__cause__
    code = getattr(cause, "pgcode", None) or getattr(cause, "sqlite_errorname", "")
    if code in COLLISIONS:
        return (
            409,
            "Someone else changed the same thing at the same moment, so yours was not saved. Try again.",
        )
    if code.startswith(BUSY):
        return 503, "The database is busy with other work. Try again in a moment."
    if isinstance(error, OperationalError | InterfaceError):
        return 503, "The database does not answer. Try again in a moment."
    return 500, "Something went wrong on our side. It has been logged."


def server_error(request: HttpRequest) -> HttpResponse:
    status, message = _explained(sys.exception())
    if request.path.startswith("/api/"):
        return problem(status, message)
    # Without the request, since looking up its user needs the database.
    return HttpResponse(
        render_to_string("refusal.html", {"message": message, "status": status}), status=status
    )
