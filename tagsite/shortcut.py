from collections.abc import Callable
from functools import lru_cache

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from core.api.problems import no_such_call

_resolve = lru_cache(maxsize=256)(resolve)  # clients call the same few addresses


class TokenCallMiddleware:
    """Takes a call with a token straight to its view. Later middleware is about cookies and pages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        has_token = request.META.get("HTTP_AUTHORIZATION", "").startswith("Bearer ")
        if not (has_token and request.path_info.startswith("/api/v1/collections/")):
            return self.get_response(request)
        try:
            match = request.resolver_match = _resolve(request.path_info)
        except Resolver404:
            # Not the usual redirect to the address with a slash, which would turn a POST into a GET.
            return no_such_call(request)
        request.get_host()  # refuses a host that is not ours
        response = match.func(request, *match.args, **match.kwargs)
        if hasattr(response, "render"):
            response["Content-Length"] = len(response.render().content)
        return response
