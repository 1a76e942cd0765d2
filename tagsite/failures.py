"""Django's error handlers: a page for people, a problem for programs."""

from django.http import HttpRequest, HttpResponse, HttpResponseServerError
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
    message = "Something went wrong on our side. It has been logged."
    if request.path.startswith("/api/"):
        return problem(500, message)
    # Without the request, since looking up its user needs the database.
    return HttpResponseServerError(render_to_string("refusal.html", {"message": message, "status": 500}))
