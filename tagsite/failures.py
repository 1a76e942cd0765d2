"""Django's error handlers: a page for people, a problem for programs."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from tagsite.api.problems import problem
from tagsite.middleware import refuse


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, 400, "The request was not understood.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, 403, str(exception) or "You may not do this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, 404, "There is nothing here, or you may not see it.")


def server_error(request: HttpRequest) -> HttpResponse:
    status, message = 500, "Something went wrong on our side. It has been logged."
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        status, message = 503, "The database does not answer. Try again in a moment."
    if request.path.startswith("/api/"):
        return problem(status, message)
    # Without the request, since looking up its user needs the database.
    return HttpResponse(
        render_to_string("refusal.html", {"message": message, "status": status}), status=status
    )
